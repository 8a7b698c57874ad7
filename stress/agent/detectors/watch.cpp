#include "stress/agent/detectors/watch.h"

#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "stress/agent/machine/pages.h"

namespace coalmine::stress {
namespace {

// About one instruction in ten touches the pages that have just been swept. Past a few thousand, only a
// search for a cause is worth the time.
std::int64_t steps_for(std::int64_t accesses) { return std::min(10 * accesses, 3000 + 3 * accesses); }

[[gnu::tls_model("initial-exec")]] thread_local std::optional<StaleAccess> stepped_onto;

}  // namespace

bool Watch::open(std::span<const HeldSlot> slots, std::int64_t accesses, std::int64_t least_steps) {
  const int callers_errno = errno;
  close();
  const bool is_watched = std::ranges::any_of(
      std::array{Way::pages, Way::steps}, [&](Way way) { return works(way) && open(way, slots, accesses); });
  steps_left_ = std::max(steps_left_.load(), least_steps);
  errno = callers_errno;
  return is_watched;
}

bool Watch::open(Way way, std::span<const HeldSlot> slots, std::int64_t accesses) {
  slots_.assign(slots);
  if (way == Way::pages) return pages_.open(accesses);
  steps_left_ = steps_for(accesses);
  stepped_thread_ = pthread_self();
  this_threads_stepping.start(*this);
  return true;
}

void Watch::step_on(std::span<const HeldSlot> slots, ucontext_t& interrupted) {
  constexpr std::int64_t accesses = 300;
  if (slots.empty() || !can_step()) return;
  open(Way::steps, slots, accesses);
  interrupted.uc_mcontext.gregs[REG_EFL] |= trap_flag;
}

void Watch::close() {
  pages_.close();
  if (stepped_thread_.exchange(0) == pthread_self()) this_threads_stepping.stop();
}

bool Watch::works(Way way) {
  std::optional<bool>& known = works_[static_cast<std::size_t>(way)];
  if (!known) known = passes_control(way);
  return *known;
}

// The neighbour must be let through and the slot must not. A page watch must also end at a system call.
bool Watch::passes_control(Way way) {
  alignas(page_size) static std::array<volatile long, page_size / sizeof(long)> page;
  const std::array slot{HeldSlot{reinterpret_cast<std::uintptr_t>(&page[1]), sizeof(long)}};
  const auto hits_of = [&](auto work) {
    control_hits_ = 0;
    if (!open(way, slot, 100)) return -1;
    leave_agent();
    work();
    enter_agent();
    close();
    return +control_hits_;
  };
  const auto touch_both = [] {
    page[0] = 1;
    page[1] = 1;
  };
  const auto call_then_touch = [] {
    syscall(SYS_getppid);
    page[1] = 1;
  };
  is_in_control_ = true;
  const bool passes = hits_of([] { page[0] = 1; }) == 0 && hits_of(touch_both) == 1 &&
                      (way == Way::steps || hits_of(call_then_touch) == 0);
  is_in_control_ = false;
  return passes;
}

bool Watch::before(const MachineInstruction& instruction, const ucontext_t& interrupted) {
  pthread_t self = pthread_self();
  if (stepped_thread_ != self) return false;
  for (const MachineInstruction::Access& access : instruction.accesses) {
    if (access.address != 0 && !stepped_onto)
      stepped_onto = slots_.judge(access.address, access.is_write, interrupted);
  }
  if (stepped_onto) return false;
  return --steps_left_ > 0 || !stepped_thread_.compare_exchange_strong(self, 0);
}

bool Watch::absorbs(const siginfo_t& signal, ucontext_t& interrupted, std::optional<StaleAccess>& stale) {
  const bool is_lift = pages_.is_open() && signal.si_signo == SIGTRAP;
  bool is_ours = !is_lift && this_threads_stepping.absorbs(signal, interrupted);
  if (is_ours) {
    stale = std::exchange(stepped_onto, std::nullopt);
  } else {
    is_ours = pages_.absorbs(signal, interrupted, stale);
  }
  if (is_in_control_ && std::exchange(stale, std::nullopt)) control_hits_ = control_hits_ + 1;
  return is_ours;
}

bool Watch::still_holds(const StaleAccess& access) const {
  return __libc_single_threaded != 0 ||
         (stepped_thread_ == pthread_self() &&
          std::ranges::count(slots_.all(), access.slot, &HeldSlot::start) != 0);
}

}  // namespace coalmine::stress
