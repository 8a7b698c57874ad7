// Finds what is live without the collector's marks, remembered set or counters.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "engine/heap/heap.h"

namespace coalmine {

// Shows the tracer what the block refers to, if it is a cell.
void trace_block(const Block& block, Tracer& tracer);

class Census final : private Inspector {
 public:
  explicit Census(std::pmr::memory_resource& memory) : blocks_(&memory) {}

  // Every block that a root or a finalizer handle leads to. The list is good until the next call.
  std::span<Block* const> take(Heap& heap) { return walk(heap, true); }
  // The same, from the roots alone.
  std::span<Block* const> take_rooted(Heap& heap) { return walk(heap, false); }

  // A swept block that the last census ran into.
  const Block* stale() const { return tracer_.stale; }

 private:
  std::span<Block* const> walk(Heap& heap, bool from_handles);
  void reached(Block& block) override;

  Tracer tracer_{this};
  std::pmr::vector<Block*> blocks_;
  std::uint32_t visit_ = 0;
};

}  // namespace coalmine
