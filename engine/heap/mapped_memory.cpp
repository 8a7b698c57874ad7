#include "engine/heap/mapped_memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "engine/heap/page.h"

namespace coalmine {
namespace {

bool is_mapped(std::size_t bytes) { return bytes > 32 << 10; }

}  // namespace

char* map_memory(std::size_t bytes, std::size_t alignment) {
  const std::size_t excess = alignment - system_page_bytes;
  void* mapping = mmap(nullptr, bytes + excess, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapping) % alignment;
  char* memory = static_cast<char*>(mapping) + before;
  unmap_memory(mapping, before);
  unmap_memory(memory + bytes, excess - before);
  return memory;
}

void unmap_memory(void* memory, std::size_t bytes) {
  // A process that has all the mappings that the kernel allows cannot split one, but can still empty it.
  if (bytes > 0 && munmap(memory, bytes) != 0) madvise(memory, bytes, MADV_DONTNEED);
}

char* allocate_entries(std::size_t bytes) {
  return is_mapped(bytes) ? map_memory(bytes, system_page_bytes) : static_cast<char*>(::operator new(bytes));
}

void deallocate_entries(char* memory, std::size_t bytes) {
  is_mapped(bytes) ? unmap_memory(memory, bytes) : ::operator delete(memory);
}

char* resize_entries(char* memory, std::size_t bytes, std::size_t new_bytes, std::size_t used) {
  char* const moved = allocate_entries(new_bytes);
  // The pages go onto a mapping of our own because ThreadSanitizer does not see mremap, and would take the
  // last user of any other address for a race.
  if (!is_mapped(new_bytes) || !is_mapped(bytes)) {
    std::copy_n(memory, used, moved);
    deallocate_entries(memory, bytes);
  } else if (mremap(memory, bytes, new_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == MAP_FAILED) {
    deallocate_entries(moved, new_bytes);
    throw std::bad_alloc();
  }
  return moved;
}

void trim_malloc() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace coalmine
