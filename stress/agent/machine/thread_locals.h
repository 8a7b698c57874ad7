#pragma once

#include <link.h>

#include <cstdint>
#include <optional>
#include <span>

namespace coalmine::stress {

// If the place is in this thread's variables: its offset there, and an address in the module that they belong
// to.
struct ThreadLocalPlace {
  std::uintptr_t offset;
  const void* in_module;
};

inline std::optional<ThreadLocalPlace> as_thread_local(std::uintptr_t place) {
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto& sought = *static_cast<ThreadLocalPlace*>(data);
    const std::uintptr_t offset = sought.offset - reinterpret_cast<std::uintptr_t>(module->dlpi_tls_data);
    for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type == PT_TLS && offset < segment.p_memsz) sought = {offset, module->dlpi_phdr};
    }
    return sought.in_module != nullptr ? 1 : 0;
  };
  ThreadLocalPlace found{place, nullptr};
  return dl_iterate_phdr(visit, &found) != 0 ? std::optional(found) : std::nullopt;
}

}  // namespace coalmine::stress
