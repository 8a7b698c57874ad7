// Stops a stale access to a slot or a block that shares its page with live ones.
//
// After a collection the page is protected. An access to a neighbour is let through by lifting the protection
// for one instruction. That is slow, so the watch closes after a set number of them. It also closes before
// any system call, which would fail on a protected buffer. It needs Linux 5.11 and a single thread.
#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>
#include <span>

#include "probe/detector/held_slots.h"

namespace coalmine::stress {

// Holds no pointer into the heap, any page of which may be protected.
class SlotWatch {
 public:
  void open(std::span<const HeldSlot> slots, std::int64_t steps);
  void close();

  bool is_open() const { return page_count_ != 0; }

  enum class Trap { not_ours, handled, stale };
  // On `stale` the watch has closed, and `slot` is set.
  Trap on_signal(const siginfo_t& signal, ucontext_t& interrupted, std::uintptr_t& slot);

 private:
  Trap on_access(std::uintptr_t address, ucontext_t& interrupted, std::uintptr_t& slot);
  bool is_libc_overrun(std::uintptr_t address, const greg_t* registers);
  bool divert_system_calls();

  std::array<HeldSlot, HeldSlots::most_held> slots_;
  std::array<std::uintptr_t, 64> pages_;
  std::array<std::uintptr_t, 8> lifted_;
  std::size_t slot_count_ = 0;
  std::size_t page_count_ = 0;
  std::size_t lifted_count_ = 0;
  std::int64_t steps_left_ = 0;
  std::uintptr_t libc_start_ = 0;
  std::uintptr_t libc_end_ = 0;
  std::uintptr_t last_libc_read_ = 0;
  std::uintptr_t last_libc_call_ = 0;
  volatile char system_calls_blocked_ = 0;  // the kernel reads this
};

}  // namespace coalmine::stress
