#include "stress/agent/machine/imports.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "stress/agent/machine/hooks.h"
#include "stress/agent/machine/pages.h"

// Dlsym looks at who called it, so the replacement has to jump to it.
extern "C" [[gnu::visibility("hidden")]] void coalmine_before_dlsym();
extern "C" [[gnu::visibility("hidden")]] void coalmine_dlsym();
asm(R"(
  .pushsection .text
  .globl coalmine_dlsym
coalmine_dlsym:
  .cfi_startproc
  endbr64
  push %rdi; push %rsi; push %rsi
  .cfi_adjust_cfa_offset 24
  call coalmine_before_dlsym
  pop %rsi; pop %rsi; pop %rdi
  .cfi_adjust_cfa_offset -24
  jmp *dlsym@GOTPCREL(%rip)
  .cfi_endproc
  .popsection)");

namespace coalmine::stress {
namespace {

// The loader's lock, which dl_iterate_phdr holds, guards these.
auto& replacements = *new std::vector<Replacement>{{"dlsym", reinterpret_cast<const void*>(&coalmine_dlsym)}};
auto& import_hooks = *new std::vector<ImportHook>;
unsigned long long loads_seen = 0, unloads_seen = 0;
auto& rewritten = *new std::set<std::uintptr_t>;  // by their bases

class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : path_(info.dlpi_name), base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  bool holds(const void* address) const { return is_in(PT_LOAD, reinterpret_cast<std::uintptr_t>(address)); }
  std::uintptr_t base() const { return base_; }
  bool is_left_alone() const {
    return holds(gnu_get_libc_version()) || holds(reinterpret_cast<const void*>(&coalmine_dlsym));
  }

  void replace_imports() const {
    bool is_sanitized = false;
    for_each_import([&](std::string_view name, auto, auto) { is_sanitized |= name == "__asan_init"; });
    for_each_import([&](std::string_view name, const void* volatile& entry, bool is_variable) {
      for (const Replacement& replacement : replacements) {
        // A variable that started as the function may have been set to another since.
        if (name == replacement.name && !holds(replacement.function) &&
            (!is_variable || entry == replacement.original) &&
            (!is_sanitized || !replacement.spares_sanitized))
          write(entry, replacement.function);
      }
    });
  }

  void hook_imports(const ImportHook& wish, const LoadedObject& exporter) const {
    if (holds(wish.exporter) || holds(reinterpret_cast<const void*>(wish.hook->before)) ||
        !wish.is_wanted(path_))
      return;
    for_each_import([&](const char* name, const void* volatile& entry, bool is_variable) {
      if (is_variable || std::ranges::count(replacements, name, &Replacement::name) != 0) return;
      const void* function = exporter.exported_function(name);
      // One that is not bound yet points into this library.
      if (function == nullptr || (entry != function && !holds(entry))) return;
      void* data = wish.hook->choose(path_, name);
      if (data != nullptr) write(entry, hooked(function, data, *wish.hook));
    });
  }

 private:
  bool is_in(Elf64_Word type, std::uintptr_t address) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
      return segment.p_type == type && address - base_ - segment.p_vaddr < segment.p_memsz;
    });
  }

  const Elf64_Sym* symbols() const { return reinterpret_cast<const Elf64_Sym*>(address_in(DT_SYMTAB)); }
  const char* names() const { return reinterpret_cast<const char*>(address_in(DT_STRTAB)); }

  template <typename Visit>
  void for_each_import(Visit visit) const {
    const Elf64_Sym* all = symbols();
    const char* text = names();
    for (const auto relocations : {table(DT_JMPREL, DT_PLTRELSZ), table(DT_RELA, DT_RELASZ)}) {
      for (const Elf64_Rela& relocation : relocations) {
        const auto kind = ELF64_R_TYPE(relocation.r_info);
        if (kind != R_X86_64_JUMP_SLOT && kind != R_X86_64_GLOB_DAT && kind != R_X86_64_64) continue;
        // An executable's import may have a value: then it stands for the function in every library.
        const Elf64_Sym& symbol = all[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_value == 0)
          visit(text + symbol.st_name, *reinterpret_cast<const void**>(base_ + relocation.r_offset),
                kind == R_X86_64_64);
      }
    }
  }

  // Dlsym would take the loader's two locks in the wrong order.
  const void* exported_function(std::string_view name) const {
    if (value_of(DT_GNU_HASH) == 0) {
      on_failed_hook();
      return nullptr;
    }
    std::uint32_t hash = 5381;
    for (const unsigned char c : name) hash = hash * 33 + c;
    const auto* header = reinterpret_cast<const std::uint32_t*>(address_in(DT_GNU_HASH));
    const std::uint32_t* buckets = header + 4 + std::size_t{2} * header[2];
    const std::uint32_t* chains = buckets + header[0] - header[1];
    for (std::uint32_t i = buckets[hash % header[0]]; i != 0; i = (chains[i] & 1) != 0 ? 0 : i + 1) {
      if ((chains[i] | 1) != (hash | 1)) continue;
      const Elf64_Sym& symbol = symbols()[i];
      if (name == names() + symbol.st_name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          symbol.st_shndx != SHN_UNDEF)
        return reinterpret_cast<const void*>(base_ + symbol.st_value);
    }
    return nullptr;
  }

  std::uintptr_t value_of(Elf64_Sxword tag) const {
    const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return 0;
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  // The loader adds the base to these, unless the section is read-only.
  std::uintptr_t address_in(Elf64_Sxword tag) const {
    const std::uintptr_t value = value_of(tag);
    return value < base_ ? base_ + value : value;
  }

  std::span<const Elf64_Rela> table(Elf64_Sxword start, Elf64_Sxword bytes) const {
    return {reinterpret_cast<const Elf64_Rela*>(address_in(start)), value_of(bytes) / sizeof(Elf64_Rela)};
  }

  void write(const void* volatile& entry, const void* function) const {
    const auto place = reinterpret_cast<std::uintptr_t>(&entry);
    if (entry == function) return;
    // The loader protects only the whole pages of that segment.
    const bool is_protected = is_in(PT_GNU_RELRO, page_of(place) + page_size - 1);
    void* page = reinterpret_cast<void*>(page_of(place));
    if (function == nullptr || (is_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0))
      return on_failed_hook();
    entry = function;
    if (is_protected) mprotect(page, page_size, PROT_READ);
  }

  const char* path_;
  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

std::vector<LoadedObject> loaded_objects() {
  const auto add = [](dl_phdr_info* library, std::size_t, void* all) {
    // One that another thread is still relocating is left for the next time.
    dl_find_object found;
    if (_dl_find_object(const_cast<Elf64_Phdr*>(library->dlpi_phdr), &found) == 0) {
      static_cast<std::vector<LoadedObject>*>(all)->emplace_back(*library);
    } else {
      loads_seen = 0;
    }
    return 0;
  };
  std::vector<LoadedObject> all;
  dl_iterate_phdr(add, &all);
  return all;
}

using Change = std::function<void()>;

// The call of dl_iterate_phdr only takes the loader's lock, which is recursive.
void rewrite_libraries(Change change) {
  const int callers_errno = errno;
  const auto while_locked = [](dl_phdr_info* first, std::size_t, void* pending) {
    const Change& make_change = *static_cast<Change*>(pending);
    if (make_change) make_change();
    if (std::exchange(loads_seen, first->dlpi_adds) == first->dlpi_adds && !make_change) return 1;
    if (std::exchange(unloads_seen, first->dlpi_subs) != first->dlpi_subs || make_change) rewritten.clear();
    const std::vector<LoadedObject> all = loaded_objects();
    for (const LoadedObject& library : all) {
      if (!rewritten.insert(library.base()).second || library.is_left_alone()) continue;
      library.replace_imports();
      for (const ImportHook& wish : import_hooks) {
        const auto exporter =
            std::ranges::find_if(all, [&](const LoadedObject& one) { return one.holds(wish.exporter); });
        if (exporter != all.end()) library.hook_imports(wish, *exporter);
      }
    }
    return 1;
  };
  dl_iterate_phdr(while_locked, &change);
  errno = callers_errno;
}

}  // namespace

void replace_imports(std::vector<Replacement> more) {
  for (Replacement& replacement : more) replacement.original = dlsym(RTLD_DEFAULT, replacement.name.c_str());
  rewrite_libraries([&] { std::ranges::copy(more, back_inserter(replacements)); });
}

void hook_imports(ImportHook hook) {
  rewrite_libraries([&] { import_hooks.push_back(std::move(hook)); });
}

}  // namespace coalmine::stress

[[gnu::used]] void coalmine_before_dlsym() { coalmine::stress::rewrite_libraries(nullptr); }
