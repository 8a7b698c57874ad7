#include "engine/vm/stack.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "engine/heap/page.h"
#include "engine/heap/page_pool.h"

namespace coalmine {
namespace {

// A large stack is mapped, because malloc need not return it to the system when it shrinks.
bool is_mapped(std::size_t bytes) { return bytes > 32 << 10; }

char* allocate(std::size_t bytes) {
  return is_mapped(bytes) ? map_memory(bytes, system_page_bytes) : static_cast<char*>(::operator new(bytes));
}

void deallocate(char* memory, std::size_t bytes) {
  is_mapped(bytes) ? unmap_memory(memory, bytes) : ::operator delete(memory);
}

}  // namespace

RawStack::RawStack(std::size_t entry_bytes) : entry_bytes_(entry_bytes) {
  top_ = base_ = allocate(free_entries * entry_bytes);
  end_ = base_ + free_entries * entry_bytes;
}

RawStack::~RawStack() { deallocate(base_, capacity_bytes()); }

void RawStack::set_capacity(std::size_t bytes) {
  const std::size_t used = used_bytes();
  char* const moved = allocate(bytes);
  // The pages move, and are not copied. They go onto a mapping of our own because ThreadSanitizer does not
  // see mremap, and would take the last user of any other address for a race.
  if (!is_mapped(bytes) || !is_mapped(capacity_bytes())) {
    std::copy_n(base_, used, moved);
    deallocate(base_, capacity_bytes());
  } else if (mremap(base_, capacity_bytes(), bytes, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == MAP_FAILED) {
    deallocate(moved, bytes);
    throw std::bad_alloc();
  }
  base_ = moved;
  top_ = moved + used;
  end_ = moved + bytes;
}

}  // namespace coalmine
