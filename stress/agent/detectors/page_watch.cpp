#include "stress/agent/detectors/page_watch.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>

#include <utility>

#include "stress/agent/machine/mappings.h"
#include "stress/agent/machine/pages.h"
#include "stress/agent/machine/stepping.h"
#include "stress/agent/machine/traps.h"

namespace coalmine::stress {
namespace {

constexpr int diverted_system_call = 2;  // SYS_USER_DISPATCH
constexpr greg_t system_call_length = 2;

bool protect(const auto& page, int access) {
  return mprotect(reinterpret_cast<void*>(page.start), page.size, access) == 0;
}

struct ProgramsHandlers {
  bool block_traps =
      false;  // such a one would be killed at its first system call, or touch of a watched page
  bool show_in_mask = true;  // each blocks its own signal while it runs
};

ProgramsHandlers read_handlers() {
  ProgramsHandlers handlers;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (std::ranges::count(fault_signals, signal) != 0 || __sigaction(signal, nullptr, &action) != 0 ||
        action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
      continue;
    handlers.block_traps |=
        std::ranges::any_of(trap_signals, [&](int trap) { return sigismember(&action.sa_mask, trap) != 0; });
    handlers.show_in_mask &= (action.sa_flags & SA_NODEFER) == 0;
  }
  return handlers;
}

constexpr SignalMask all_but_faults = [] {
  std::uint64_t mask = ~std::uint64_t{0};
  for (const int signal : fault_signals) mask &= ~(std::uint64_t{1} << (signal - 1));
  return mask;
}();

// Libunwind reads the loader's record of each library with every signal blocked, so a fault there is fatal.
bool holds_loaders_record(std::uintptr_t page) {
  constexpr std::uintptr_t record_size = 2048;  // most of it is private
  for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) {
    const auto start = reinterpret_cast<std::uintptr_t>(library);
    if (page == page_of(start) || page == page_of(start + record_size)) return true;
  }
  return false;
}

}  // namespace

bool PageWatch::open(std::int64_t accesses) {
  close();
  if (__libc_single_threaded == 0) return false;
  const ProgramsHandlers handlers = read_handlers();
  if (handlers.block_traps || !divert_system_calls()) return false;
  handlers_show_in_mask_ = handlers.show_in_mask;
  is_entered_ = true;
  if (!is_paused_) pause();
  accesses_left_ = accesses;
  const bool is_protected = choose_pages() && std::ranges::all_of(pages(), [](const Page& page) {
                              return protect(page, PROT_NONE);
                            });
  if (!is_protected) close();
  return is_protected;
}

bool PageWatch::divert_system_calls() {
  // All but the one that returns from a signal handler.
  struct sigaction action{};
  __sigaction(SIGSYS, nullptr, &action);
  return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, action.sa_restorer, 16,
               &system_calls_blocked_) == 0;
}

// Says whether each is plain data: not code, and not a stack, to which the kernel may have to write.
bool PageWatch::choose_pages() {
  const std::vector<Mapping> mappings = read_mappings();
  stack_t signal_stack{};
  sigaltstack(nullptr, &signal_stack);
  const auto signal_stack_start = reinterpret_cast<std::uintptr_t>(signal_stack.ss_sp);
  const auto this_frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  constexpr std::uintptr_t stack_reach = 64 << 10;

  std::size_t count = 0;
  // The newest first, in case there are too many pages.
  for (std::size_t i = slots_.all().size(); i-- > 0;) {
    const HeldSlot& slot = slots_.all()[i];
    const std::uintptr_t first = page_of(slot.start);
    const std::uintptr_t last = page_of(slot.start + slot.size - 1);
    const std::size_t between = last > first ? last - first - page_size : 0;
    for (const auto& [page, size] :
         {std::pair{first, page_size}, {last, page_size}, {first + page_size, between}}) {
      if (size == 0 || count == pages_.size() ||
          std::ranges::count(std::span(pages_).first(count), page, &Page::start) != 0)
        continue;
      const auto mapping = std::ranges::upper_bound(mappings, page, {}, &Mapping::end);
      if (mapping == mappings.end() || mapping->start > page || mapping->access != (PROT_READ | PROT_WRITE) ||
          page + page_size - signal_stack_start < signal_stack.ss_size + page_size ||
          page + stack_reach - this_frame < 2 * stack_reach || holds_loaders_record(page))
        return false;
      pages_[count++] = {page, size};
    }
  }
  page_count_ = count;
  return true;
}

void PageWatch::close() {
  system_calls_blocked_ = 0;
  for (const Page& page : pages()) protect(page, PROT_READ | PROT_WRITE);
  page_count_ = 0;
}

// Most visits make no system call, so the pause waits for one where it can.
void PageWatch::enter() {
  is_entered_ = true;
  if (!handlers_show_in_mask_) pause();
}

// A handler that ran now would make its system calls undiverted, so signals wait.
void PageWatch::pause() {
  system_calls_blocked_ = 0;
  set_signal_mask(SIG_BLOCK, all_but_faults, &programs_mask_);
  is_paused_ = true;
}

// Pauses if the interrupted code is the agent's, and not a handler of the program's that runs on top of it.
bool PageWatch::pauses_in(ucontext_t& interrupted) {
  auto& mask = reinterpret_cast<SignalMask&>(interrupted.uc_sigmask);
  if (!is_entered_ || mask != programs_mask_) return false;
  mask |= all_but_faults;
  return is_paused_ = true;
}

void PageWatch::resume() {
  if (!is_paused_ && std::ranges::any_of(pages(), &Page::is_lifted)) pause();
  is_entered_ = false;
  if (!std::exchange(is_paused_, false)) return;
  protect_again();
  sigset_t pending;
  // One that has waited is about to be delivered.
  if (is_open() && (sigpending(&pending) != 0 || sigisemptyset(&pending) == 0)) close();
  set_signal_mask(SIG_SETMASK, programs_mask_, nullptr);
  system_calls_blocked_ = is_open() ? 1 : 0;
}

void PageWatch::protect_again() {
  if (std::ranges::any_of(pages(), &Page::is_lifted) && --accesses_left_ <= 0) close();
  for (Page& page : pages()) {
    if (std::exchange(page.is_lifted, false)) protect(page, PROT_NONE);
  }
}

bool PageWatch::absorbs(const siginfo_t& signal, ucontext_t& interrupted, std::optional<StaleAccess>& stale) {
  greg_t* registers = interrupted.uc_mcontext.gregs;
  const auto address = reinterpret_cast<std::uintptr_t>(signal.si_addr);
  const auto page =
      std::ranges::find_if(pages(), [&](const Page& one) { return address - one.start < one.size; });
  system_calls_blocked_ = 0;
  bool is_ours = true;
  if (signal.si_signo == SIGSYS && signal.si_code == diverted_system_call) {
    if (!pauses_in(interrupted)) close();
    registers[REG_RIP] -= system_call_length;
  } else if (is_step_trap(signal) && has_stepped_) {
    // A handler may have run between the lifting and the step, and closed the watch.
    registers[REG_EFL] &= ~trap_flag;
    protect_again();
  } else if (signal.si_signo == SIGSEGV && signal.si_code > 0 && page != pages().end() && !page->is_lifted) {
    stale = slots_.judge(address, is_write_fault(interrupted), interrupted);
    page->is_lifted = protect(*page, PROT_READ | PROT_WRITE);
    if (!stale && !is_entered_) registers[REG_EFL] |= trap_flag;
    has_stepped_ = true;
  } else {
    is_ours = false;
  }
  if (stale || !is_ours) close();
  system_calls_blocked_ = is_open() && !is_paused_ ? 1 : 0;
  return is_ours;
}

}  // namespace coalmine::stress
