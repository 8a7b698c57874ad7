// The quick way to watch: protect the slots' pages, and let an access to a neighbour through by lifting the
// protection for one instruction. It closes after a set number of those, and before a system call of the
// program's, which would fail on a protected buffer. It needs Linux 5.11.
#pragma once

#include <csignal>

#include "stress/agent/detectors/watched_slots.h"
#include "stress/agent/machine/traps.h"

namespace coalmine::stress {

class PageWatch {
 public:
  explicit PageWatch(WatchedSlots& slots) : slots_(slots) {}

  // Says whether it could, without harm to the program. It is called in the agent.
  bool open(std::int64_t accesses);
  void close();
  bool is_open() const { return page_count_ != 0; }

  // The agent's own work would use up the watch. So its system calls, which have no buffer among the slots,
  // are let through, and a page that it touches stays lifted until it leaves.
  void enter_agent() {
    if (is_open()) [[unlikely]]
      enter();
  }
  void leave_agent() {
    if (is_entered_) [[unlikely]]
      resume();
  }

  // Says whether the signal was this watch's. After a stale access it is closed.
  bool absorbs(const siginfo_t& signal, ucontext_t& interrupted, std::optional<StaleAccess>& stale);

 private:
  struct Page {
    std::uintptr_t start;
    std::size_t size;  // more than a page for the middle of a large slot, which has no neighbours
    bool is_lifted;
  };

  bool choose_pages();
  bool divert_system_calls();
  void enter();
  void pause();
  bool pauses_in(ucontext_t& interrupted);
  void resume();
  void protect_again();
  std::span<Page> pages() { return std::span(pages_).first(page_count_); }

  WatchedSlots& slots_;
  std::array<Page, 64> pages_;
  std::size_t page_count_ = 0;
  std::int64_t accesses_left_ = 0;
  bool is_entered_ = false;  // the agent has been, since the watch was open
  bool is_paused_ = false;   // and its system calls are let through
  bool handlers_show_in_mask_ = false;
  bool has_stepped_ = false;
  SignalMask programs_mask_ = 0;
  volatile char system_calls_blocked_ = 0;  // the kernel reads this
};

}  // namespace coalmine::stress
