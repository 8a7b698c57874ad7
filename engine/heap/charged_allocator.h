// An allocator for standard containers whose size the guest decides. Their memory is in the heap, and counts
// against the ceiling until it is freed. Growing one may collect, and throws RangeError. The values in it are
// not roots, and it must not outlive the heap.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/heap/heap.h"

namespace coalmine {

template <typename T>
struct ChargedAllocator {
  using value_type = T;

  ChargedAllocator(Heap& of_heap, const ConsultSite& at_site) : heap(&of_heap), site(&at_site) {}
  template <typename Other>
  ChargedAllocator(const ChargedAllocator<Other>& other) : heap(other.heap), site(other.site) {}

  T* allocate(std::size_t count) {
    static_assert(alignof(T) <= NativeBlocks::alignment);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    return static_cast<T*>(heap->native_blocks().allocate(Path::charge, *site, bytes_for(count, sizeof(T))));
  }
  void deallocate(T* memory, std::size_t) { heap->native_blocks().release(static_cast<void*>(memory)); }

  template <typename Other>
  bool operator==(const ChargedAllocator<Other>& other) const {
    return heap == other.heap;
  }

  Heap* heap;
  const ConsultSite* site;
};

template <typename T>
using ChargedVector = std::vector<T, ChargedAllocator<T>>;

}  // namespace coalmine
