// Finds who held the pointer that a stale use went through, in a run that repeats that use.
//
// Many words may point to a block when it dies, and most are leftovers. So each is replaced by an alias of
// its own: an address in a region that faults. The alias that the program then uses says which word it came
// from.
#pragma once

#include <vector>

#include "stress/agent/attached_heap.h"
#include "stress/agent/detectors/life.h"
#include "stress/agent/holders/pointer_trail.h"
#include "stress/agent/holders/store_watch.h"

namespace coalmine::stress {

class Agent;

class HolderFinder {
 public:
  explicit HolderFinder(Agent& agent);

  bool is_searching() const { return search_.birth_context != 0; }
  bool is_following() const { return trail_.has_begun() && life_ == nullptr; }

  void consulted(const StackContext& context) {
    if (is_searching()) [[unlikely]]
      approach(context);
  }
  void born(const Life& life, void* block, const Caller& caller);
  void releasing(const void* block, std::size_t size) { stores_.close_within(block, size); }
  void collecting() {
    trail_.stop();
    stores_.watch_marking(true);
  }
  void collected();

  // Whether this life, which has just ended, is the one.
  bool seeks(const Life& life) const;
  void alias_pointers(const Life& life, void* block, std::size_t header, const Caller& caller);

  // These take an alias for the use of it. After a fault on one, the instruction runs again on the block.
  void* unaliased(void* pointer) { return life_ == nullptr ? pointer : resolve(pointer); }
  bool absorbs(const siginfo_t& signal, ucontext_t& interrupted);

 private:
  struct Alias {
    std::uintptr_t place;
    std::optional<std::size_t> frame;
  };

  void approach(const StackContext& context);
  void watch_stores(std::uintptr_t owner);
  void alias_in_stack(const Caller& caller);
  void alias_in_memory();
  void alias(std::uintptr_t place, std::optional<std::size_t> frame);
  bool is_agents(std::uintptr_t place);
  bool is_alias(std::uintptr_t word) const;
  bool absorbs_alias(const siginfo_t& signal, ucontext_t& interrupted);
  void* resolve(void* pointer);
  const Life* owner_of(std::uintptr_t place, std::uint64_t& offset) const;
  Birth youngest_owner() const;
  void note_use(const Alias& used);

  Agent& agent_;
  const HolderQuery search_;
  PointerTrail trail_;
  StoreWatch stores_;

  const Life* life_ = nullptr;
  std::uintptr_t start_ = 0;  // of what a pointer to the block may point into
  std::size_t size_ = 0;
  std::size_t header_ = 0;
  std::uintptr_t region_ = 0;
  std::size_t stride_ = 0;
  std::vector<Alias> aliases_;
  std::vector<Frame> frames_;
  HolderRecord holder_{};
};

}  // namespace coalmine::stress
