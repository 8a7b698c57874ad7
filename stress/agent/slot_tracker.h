// Follows slots in a runtime's own pages. One that an injected collection sweeps is held back and watched.
#pragma once

#include "stress/agent/attached_heap.h"
#include "stress/agent/detectors/watched_slots.h"

namespace coalmine::stress {

class Agent;

class SlotTracker {
 public:
  explicit SlotTracker(Agent& agent);

  // Says whether it is followed.
  bool born(const coalmine_site& site, void* slot, std::size_t size);
  // With junk, just after its birth.
  void fill(void* slot, std::size_t size);
  // Says whether it may be reused.
  bool swept(const Caller& caller, void* slot, std::size_t size);
  void moved(const Caller& caller, void* from, void* to);
  void check(const Caller& caller, void* slot);

  // For a block that is being freed, which may be a page of slots.
  void let_go_within(void* block, std::size_t size) {
    if (!held.held().empty()) [[unlikely]]
      end_holds_within(block, size);
  }

  void begin_collection(bool is_injected);
  void end_injected_collection(const Caller& caller, bool watches_at_any_cost);

  void report_if_held(const StaleAccess& access, ucontext_t& interrupted);

  HeldSlots held;

 private:
  bool hold(const Caller& caller, void* slot, std::size_t size, bool is_sought);
  void end_holds_within(void* block, std::size_t size);
  bool forgives(const Caller& caller, void* slot, std::size_t size, Life* life, bool is_injected);
  void check_contents(const void* slot, std::size_t size, const Life& life);

  Agent& agent_;
  coalmine_watch chosen_watch_ = COALMINE_WATCH_NOT;  // the closest that the host chose in this collection
  std::uintptr_t sought_ =
      0;  // by the holder search, once this collection ends; inverted, so as not to be found
};

}  // namespace coalmine::stress
