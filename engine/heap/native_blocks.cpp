#include "engine/heap/native_blocks.h"

#include <algorithm>
#include <cstring>

#include "engine/heap/heap.h"

namespace coalmine {

void* NativeBlocks::allocate(Path path, const ConsultSite& site, std::size_t bytes) {
  auto* header = new (heap_.allocate(path, site, sizeof(Header) + std::min(bytes, absurd_bytes))) Header;
  blocks_.append(*header);
  // The oracles look for pointers here, and must not find those of an earlier run.
  if constexpr (checked_build) std::memset(static_cast<void*>(header + 1), 0, bytes);
  return header + 1;
}

void NativeBlocks::release(void* memory) {
  if (memory == nullptr) return;
  Header& header = static_cast<Header*>(memory)[-1];
  blocks_.remove(header);
  heap_.is_collecting() ? postponed_.append(header) : heap_.budget().release_block(heap_.free_block(&header));
}

bool NativeBlocks::release_postponed() {
  const bool any = !postponed_.empty();
  while (Header* header = postponed_.first()) {
    postponed_.remove(*header);
    heap_.free_block(header);
  }
  return any;
}

void NativeBlocks::trace(Tracer& tracer) const {
  for (const Header& header : postponed_) tracer.visit_store(&header);
  // Marks are sticky, so the blocks before the first marked one are all old.
  for (const Header* header = blocks_.last(); header != nullptr; header = List::before(*header)) {
    if (tracer.is_marking() && is_marked(header)) return;
    tracer.visit_store(header);
  }
}

std::vector<std::span<const std::uintptr_t>> NativeBlocks::contents() const {
  std::vector<std::span<const std::uintptr_t>> all;
  if constexpr (checked_build) {
    for (const Header& header : blocks_) {
      all.emplace_back(reinterpret_cast<const std::uintptr_t*>(&header + 1),
                       (Block::of(&header).bytes - sizeof(Header)) / sizeof(std::uintptr_t));
    }
  }
  return all;
}

}  // namespace coalmine
