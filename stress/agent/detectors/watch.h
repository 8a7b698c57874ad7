// For a short while after a collection, stops an access to a dead slot or block that shares its page with
// live ones. It protects their pages where that is harmless and works, and otherwise steps the thread.
#pragma once

#include <pthread.h>

#include <atomic>

#include "stress/agent/detectors/page_watch.h"
#include "stress/agent/machine/stepping.h"

namespace coalmine::stress {

class Watch final : StepObserver {
 public:
  // Lasts for about so many accesses to the slots' neighbours. Says whether either way works here: each is
  // first tried on a slot of its own.
  bool open(std::span<const HeldSlot> slots, std::int64_t accesses, std::int64_t least_steps);
  void close();
  bool is_open() const { return pages_.is_open() || stepped_thread_ != 0; }

  // Goes on by steps after an access that it has stopped. Call `can_step` beforehand, outside any handler.
  void step_on(std::span<const HeldSlot> slots, ucontext_t& interrupted);

  bool can_step() { return works(Way::steps); }
  // A page watch would end at the first fault that is not its own.
  void only_step() { works_[static_cast<std::size_t>(Way::pages)] = false; }

  void enter_agent() {
    pages_.enter_agent();
    this_threads_stepping.enter_agent();
  }
  void leave_agent() {
    pages_.leave_agent();
    this_threads_stepping.leave_agent();
  }

  // Says whether the signal was a watch's or a step's.
  bool absorbs(const siginfo_t& signal, ucontext_t& interrupted, std::optional<StaleAccess>& stale);

  // Another thread may have ended the watch, and reused the slot, just before. Ask with the agent locked.
  bool still_holds(const StaleAccess& access) const;

 private:
  enum class Way { pages, steps };
  bool open(Way way, std::span<const HeldSlot> slots, std::int64_t accesses);
  bool works(Way way);
  bool passes_control(Way way);
  bool before(const MachineInstruction& instruction, const ucontext_t& interrupted) override;

  WatchedSlots slots_;
  PageWatch pages_{slots_};
  std::array<std::optional<bool>, 2> works_;
  std::atomic<pthread_t> stepped_thread_ = 0;
  std::atomic<std::int64_t> steps_left_ = 0;
  bool is_in_control_ = false;
  volatile int control_hits_ = 0;
};

}  // namespace coalmine::stress
