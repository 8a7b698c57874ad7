#include "stress/agent/signals.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "stress/agent/agent.h"
#include "stress/agent/forgiveness.h"
#include "stress/agent/machine/recovery.h"
#include "stress/agent/machine/traps.h"

namespace coalmine::stress {
namespace {

std::array<struct sigaction, NSIG> programs_actions;

struct Passing {
  const siginfo_t* signal;
  const void* frame;
};
[[gnu::tls_model("initial-exec")]] thread_local Passing passing;

void pass_on(int signal, siginfo_t* info, ucontext_t& interrupted) {
  struct sigaction& installed = programs_actions[signal];
  const struct sigaction action = installed;
  const bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  // A handler that was installed after the agent's may pass the signal back.
  const void* frame = __builtin_frame_address(0);
  const bool was_passed_back = passing.signal == info && frame < passing.frame;
  passing = {info, frame};
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && !was_passed_back) {
    if ((action.sa_flags & SA_RESETHAND) != 0) installed.sa_handler = SIG_DFL;
    // As the kernel would have blocked them for it.
    sigset_t blocked;
    sigorset(&blocked, &interrupted.uc_sigmask, &action.sa_mask);
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, signal);
    set_signal_mask(SIG_SETMASK, blocked, nullptr);
    return (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, &interrupted)
                                               : action.sa_handler(signal);
  }
  // Describing a crash inside malloc can deadlock on libc's lock.
  struct sigaction by_default{};
  __sigaction(SIGALRM, &by_default, nullptr);
  set_signal_mask(SIG_SETMASK, interrupted.uc_sigmask, nullptr);
  alarm(5);
  Agent::Turn()->recorder.report_crash(*info, interrupted);
  __sigaction(signal, &by_default, nullptr);
  raise(signal);
}

enum class SignalOutcome { absorbed, recover, pass_on };

SignalOutcome examine(const siginfo_t& signal, ucontext_t& interrupted) {
  const Agent::Interruption interruption;
  std::optional<StaleAccess> stale;
  const bool is_the_watchs = interruption->watch.absorbs(signal, interrupted, stale);
  if (is_the_watchs && (!stale || recovery_point != nullptr)) return SignalOutcome::absorbed;
  const bool is_fault = (signal.si_signo == SIGSEGV || signal.si_signo == SIGBUS) && signal.si_code > 0;
  if (is_fault && recovery_point != nullptr) return SignalOutcome::recover;

  unblock_traps();  // for `completes`
  const Agent::Turn agent;
  if (stale) {
    if (agent->watch.still_holds(*stale)) agent->slots.report_if_held(*stale, interrupted);
    agent->watch.close();
    if (agent->plan.forgives) agent->watch.step_on(agent->slots.held.held(), interrupted);
    return SignalOutcome::absorbed;
  }
  if (signal.si_code > 0 && agent->holders.absorbs(signal, interrupted)) return SignalOutcome::absorbed;
  if (is_fault && agent->plan.forgives && forgives_fault(*agent, signal, interrupted))
    return SignalOutcome::absorbed;
  if (is_fault) agent->blocks.report_if_known(signal, interrupted);
  // The program's handler may change anything, or never return.
  this_threads_stepping.stop();
  interrupted.uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
  return SignalOutcome::pass_on;
}

// Some emulators leave the stack unaligned.
[[gnu::force_align_arg_pointer]] void on_signal(int signal, siginfo_t* info, void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  const int programs_errno = errno;
  const SignalOutcome outcome = examine(*info, interrupted);
  errno = programs_errno;
  if (outcome == SignalOutcome::pass_on) pass_on(signal, info, interrupted);
  if (outcome != SignalOutcome::recover) return;
  set_signal_mask(SIG_SETMASK, interrupted.uc_sigmask, nullptr);
  __builtin_longjmp(recovery_point->data(), 1);
}

void take_over(int signal) {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  struct sigaction before{};
  __sigaction(signal, &action, &before);
  if (before.sa_sigaction != on_signal) programs_actions[signal] = before;
}

// So that a stack overflow is reported too.
void provide_signal_stack() {
  constexpr std::size_t size = 256 << 10;
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
           .ss_size = size};
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
}

}  // namespace

void catch_faults() {
  provide_signal_stack();
  for (const int signal : fault_signals) take_over(signal);
  unblock_traps();
}

void stay_first_at_faults() {
  for (const int signal : trap_signals) take_over(signal);
  unblock_traps();
}

}  // namespace coalmine::stress
