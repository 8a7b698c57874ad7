// The signals through which the detectors work.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <concepts>
#include <csignal>
#include <cstdint>
#include <type_traits>

// Glibc's other name for sigaction, which sanitizers do not intercept.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* before) noexcept;

namespace coalmine::stress {

inline constexpr std::array trap_signals{SIGSEGV, SIGTRAP, SIGSYS};
inline constexpr std::array fault_signals{SIGSEGV, SIGTRAP, SIGSYS, SIGBUS, SIGILL, SIGFPE, SIGABRT};

using SignalMask = std::uint64_t;  // as the kernel has it, and as a sigset_t begins

// Past sanitizers too.
template <typename Mask>
  requires std::same_as<Mask, sigset_t> || std::same_as<Mask, SignalMask>
void set_signal_mask(int how, const Mask& mask, std::type_identity_t<Mask>* before) {
  syscall(SYS_rt_sigprocmask, how, &mask, before, sizeof(SignalMask));
}

inline void unblock_traps(sigset_t* before = nullptr) {
  sigset_t traps;
  sigemptyset(&traps);
  for (const int signal : trap_signals) sigaddset(&traps, signal);
  set_signal_mask(SIG_UNBLOCK, traps, before);
}

}  // namespace coalmine::stress
