#include "stress/agent/module_mallocs.h"

#include <dlfcn.h>
#include <malloc.h>

#include <bit>

#include "stress/agent/agent.h"
#include "stress/agent/machine/imports.h"

namespace coalmine::stress {
namespace {

// Zeroing or moving a larger one would touch pages that the program may never use.
constexpr std::size_t largest_guarded = 1 << 20;

// Another allocator may stand in front of libc's. If it lacks these, libc's would be mixed with it.
bool is_one_allocator() {
  const auto library_of = [](const char* name) {
    Dl_info info{};
    dladdr(dlsym(RTLD_DEFAULT, name), &info);
    return info.dli_fbase;
  };
  return library_of("posix_memalign") == library_of("realloc") &&
         library_of("malloc_usable_size") == library_of("realloc");
}

bool has_one_allocator = false;

bool passes_control(const Agent::Turn& agent) {
  static const bool works = has_one_allocator && agent->blocks.guarded.stops_access(PageSource::malloc);
  if (!works) {
    agent->process->note_broken("the malloc hook",
                                "what a module takes from malloc could not be guarded: an allocator in front "
                                "of libc's needs its own posix_memalign and malloc_usable_size");
  }
  return works;
}

// Null leaves the request to malloc.
void* allocate_guarded(const Caller& caller, std::size_t size, Contents contents) {
  AttachedHeap* heap = this_threads_heap;
  if (heap == nullptr || size == 0 || size > largest_guarded || Agent::is_in_this_thread()) return nullptr;
  const Agent::Turn agent;
  const Guarding guarding = agent->plan.guarding;
  if (guarding == Guarding::none || guarding == Guarding::keep) return nullptr;
  const Module* library = agent->unwinder.module_of(caller);
  if (library == nullptr || library->is_hidden) return nullptr;
  const coalmine_host& host = heap->host;
  const bool is_interpreters = library == heap->interpreter;
  // A module may keep a pointer into any of the interpreter's blocks, but only a search can afford them all.
  if (is_interpreters && (host.allocates_for_module == nullptr ||
                          (host.allocates_for_module(host.data) == 0 && guarding != Guarding::all)))
    return nullptr;
  // A holder may be any structure of a runtime's own.
  const bool takes_any = is_interpreters || (agent->holders.is_searching() && !heap->has_adapter);
  // Only a stack that has passed this test is remembered.
  StackContext* context = agent->contexts.remembered(caller);
  if (context == nullptr && !takes_any && agent->functions.running_in(*heap) == nullptr) return nullptr;
  if (!passes_control(agent)) return nullptr;
  const coalmine_site site{caller, context != nullptr ? context : &agent->contexts.of(caller), 1};
  return agent->blocks.allocate_guarded(site, size, contents, PageSource::malloc);
}

// 0 leaves the block to malloc.
std::size_t followed_size(void*& block) {
  if (BlockPool::holds(block)) return BlockPool::capacity_of(block);
  if (block == nullptr || reinterpret_cast<std::uintptr_t>(block) % page_size != 0 ||
      Agent::is_in_this_thread())
    return 0;
  const Agent::Turn agent;
  block = agent->holders.unaliased(block);
  const Life* life = agent->blocks.guarded.life_of(block);
  return life == nullptr ? 0 : life->is_over ? 1 : agent->blocks.guarded.size_of(block);
}

void* allocate(const Caller& caller, std::size_t size) {
  void* block = allocate_guarded(caller, size, Contents::junk);
  return block != nullptr ? block : std::malloc(size);
}

void* guarded_malloc(std::size_t size) { return allocate(COALMINE_CALLER(), size); }

void* guarded_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  void* block = __builtin_mul_overflow(count, size, &bytes)
                    ? nullptr
                    : allocate_guarded(COALMINE_CALLER(), bytes, Contents::zeroes);
  return block != nullptr ? block : std::calloc(count, size);
}

// A guarded block starts a page. Libc is left to judge any alignment that this does not plainly satisfy.
void* allocate_aligned(const Caller& caller, std::size_t alignment, std::size_t size) {
  const bool fits = std::has_single_bit(alignment) && alignment >= sizeof(void*) && alignment <= page_size;
  return fits ? allocate_guarded(caller, size, Contents::junk) : nullptr;
}

template <void* (*original)(std::size_t, std::size_t)>
void* guarded_aligned(std::size_t alignment, std::size_t size) {
  void* block = allocate_aligned(COALMINE_CALLER(), alignment, size);
  return block != nullptr ? block : original(alignment, size);
}

int guarded_posix_memalign(void** result, std::size_t alignment, std::size_t size) {
  void* block = allocate_aligned(COALMINE_CALLER(), alignment, size);
  if (block == nullptr) return posix_memalign(result, alignment, size);
  *result = block;
  return 0;
}

void* guarded_valloc(std::size_t size) {
  void* block = allocate_aligned(COALMINE_CALLER(), page_size, size);
  return block != nullptr ? block : valloc(size);
}

void* reallocate(const Caller& caller, void* block, std::size_t size) {
  if (block == nullptr) return allocate(caller, size);
  const std::size_t old_size = followed_size(block);
  if (old_size == 0) return std::realloc(block, size);
  void* moved = size > 0 ? allocate(caller, size) : nullptr;
  if (moved != nullptr) std::memcpy(moved, block, std::min(old_size, size));
  if (moved != nullptr || size == 0) Agent::Turn()->blocks.release(caller, block, old_size);
  return moved;
}

void* guarded_realloc(void* block, std::size_t size) { return reallocate(COALMINE_CALLER(), block, size); }

void* guarded_reallocarray(void* block, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (!__builtin_mul_overflow(count, size, &bytes)) return reallocate(COALMINE_CALLER(), block, bytes);
  errno = ENOMEM;
  return nullptr;
}

char* copy_text(const Caller& caller, const char* text, std::size_t length) {
  auto* copy = static_cast<char*>(allocate(caller, length + 1));
  if (copy != nullptr) *std::copy_n(text, length, copy) = '\0';
  return copy;
}

char* guarded_strdup(const char* text) { return copy_text(COALMINE_CALLER(), text, std::strlen(text)); }
char* guarded_strndup(const char* text, std::size_t most) {
  return copy_text(COALMINE_CALLER(), text, strnlen(text, most));
}

void guarded_free(void* block) {
  const std::size_t size = followed_size(block);
  if (size == 0) return std::free(block);
  Agent::Turn()->blocks.release(COALMINE_CALLER(), block, size);
}

void keeping_free(void* block) {
  if (block == nullptr || this_threads_heap == nullptr || Agent::is_in_this_thread()) return std::free(block);
  Agent::Turn()->blocks.release(COALMINE_CALLER(), block, malloc_usable_size(block));
}

}  // namespace

void follow_malloc() {
  const auto replacement = [](const char* name, auto* function) {
    return Replacement{name, reinterpret_cast<const void*>(function), true};
  };
  const Guarding guarding = Agent::Turn()->plan.guarding;
  if (guarding == Guarding::none) return;
  if (guarding == Guarding::keep) return replace_imports({replacement("free", keeping_free)});
  has_one_allocator = is_one_allocator();
  replace_imports({replacement("malloc", guarded_malloc), replacement("calloc", guarded_calloc),
                   replacement("realloc", guarded_realloc), replacement("reallocarray", guarded_reallocarray),
                   replacement("aligned_alloc", guarded_aligned<aligned_alloc>),
                   replacement("memalign", guarded_aligned<memalign>),
                   replacement("posix_memalign", guarded_posix_memalign),
                   replacement("valloc", guarded_valloc), replacement("strdup", guarded_strdup),
                   replacement("strndup", guarded_strndup), replacement("free", guarded_free)});
}

}  // namespace coalmine::stress
