// Looks through memory for what points to a block that a collection is about to sweep. A pointer to another
// dead block counts too, if that one leads to it. The native stack is not searched: it is full of dead
// copies.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "canaries/holder.h"
#include "engine/vm/runtime.h"

namespace coalmine {

using BlockSet = std::set<const Block*>;
using MachineWords = std::span<const std::uintptr_t>;

// The cells whose trace functions visit this block.
BlockSet cells_that_trace(const Heap& heap, const Block& block);

// While one lives, this thread's new native memory is zeroed, so that it has no pointers from an earlier use.
class ZeroedAllocations {
 public:
  ZeroedAllocations();
  ZeroedAllocations(const ZeroedAllocations&) = delete;
  ZeroedAllocations& operator=(const ZeroedAllocations&) = delete;
  ~ZeroedAllocations();
};

class PointerSearch {
 public:
  // Between marking and sweeping.
  PointerSearch(Runtime& runtime, const Block& lost);

  // One of the engine's stacks or lists, all of which should have been marked.
  std::optional<Holder> in_root_list() const;
  // A marked cell whose trace function would have led to it, or null.
  const Block* unvisited_cell() const;
  // A field of a marked cell, or native memory that the cell owns.
  std::optional<Holder> in_field(const BlockSet& except = {});
  // A store of a marked cell, whether or not that part of it is in use.
  std::optional<Holder> in_store(const BlockSet& except = {}) const;
  // A native half, a runtime's state or a global, or native memory that one of them owns.
  std::optional<Holder> in_native_object();

 private:
  // The native memory that the address points to, if any.
  MachineWords allocation_at(std::uintptr_t address) const;
  bool leads_to_it(std::uintptr_t word) const;
  bool any_leads_to_it(MachineWords words) const;
  bool owns_pointer(MachineWords words, unsigned hops);
  std::optional<Holder> in_global();

  Runtime& runtime_;
  std::vector<const Block*> marked_cells_;
  std::map<std::uintptr_t, const Block*> marked_stores_;
  std::map<std::uintptr_t, const Block*> leading_;  // by the address of the body
  std::map<std::uintptr_t, MachineWords> native_blocks_;
  std::set<std::uintptr_t> searched_;  // native allocations
};

}  // namespace coalmine
