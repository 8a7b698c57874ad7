#include "cli/ceiling/trial.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "cli/system/child.h"
#include "cli/system/memory.h"

namespace coalmine {
namespace {

// A program touches some tens of MiB at most in this many seconds.
constexpr double watch_interval = 0.01;

// Little is kept, because a child starts out as large as this process.
constexpr std::size_t errors_kept = 16384;
constexpr std::size_t longest_last_words = 200;

// A shell reports its child's fatal signal as this exit code plus the signal.
constexpr int shell_signal_base = 128;

int fatal_signal(const Exit& exit) {
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGKILL}) {
    if (exit.code == shell_signal_base + signal) return signal;
  }
  return exit.signal;
}

// A sanitizer turns a crash into exit code 1, which would pass for a refusal.
std::string sanitizer_summary(const std::string& errors) {
  const std::size_t start = errors.rfind("SUMMARY: ");
  if (start == std::string::npos) return {};
  const std::string line = errors.substr(start, errors.find('\n', start) - start);
  return line.find("Sanitizer: ") != std::string::npos ? line : "";
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return text.substr(text.rfind('\n') + 1, longest_last_words);
}

Trial classify(const Exit& exit, const std::string& errors, const TrialRules& rules) {
  if (exit.succeeded()) return {TrialEnd::completed};
  if (const std::string summary = sanitizer_summary(errors); !summary.empty()) {
    return {.outcome = TrialEnd::crashed, .ending = "sanitizer report", .last_words = summary};
  }
  const int signal = fatal_signal(exit);
  const bool refused = signal == 0 || (signal == SIGABRT && rules.abort_refuses);
  return {.outcome = refused ? TrialEnd::refused : TrialEnd::crashed,
          .ending = Exit{.code = exit.code, .signal = signal}.text(),
          .last_words = last_line(errors)};
}

}  // namespace

std::string_view name_of(TrialEnd outcome) {
  constexpr std::array names{"completed", "refused", "crashed", "hung", "stopped"};
  return names.at(static_cast<std::size_t>(outcome));
}

Trial run_trial(std::vector<std::string> command, const TrialRules& rules) {
  std::string errors;
  const Listener keep_the_end = [&](std::string_view piece) {
    errors += piece;
    errors.erase(0, errors.size() - std::min(errors.size(), errors_kept));
  };
  const std::uint64_t stop_at = std::min(rules.stop_at, available_memory() / 4 * 3);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(rules.timeout);

  Child child({.command = std::move(command), .output = Stream::discard, .errors = keep_the_end});
  while (!child.ends_within(watch_interval)) {
    const std::uint64_t resident = resident_in_session(child.pid());
    if (resident <= stop_at && std::chrono::steady_clock::now() < deadline) continue;
    // The kernel's peak leaves out descendants that were killed before anything waited for them.
    const Exit& exit = child.kill();
    return {.outcome = resident > stop_at ? TrialEnd::stopped : TrialEnd::hung,
            .peak_resident = std::max(resident, exit.peak_resident),
            .seconds = exit.seconds,
            .last_words = last_line(errors)};
  }
  const Exit& exit = child.wait();
  Trial trial = classify(exit, errors, rules);
  trial.peak_resident = exit.peak_resident;
  trial.seconds = exit.seconds;
  return trial;
}

}  // namespace coalmine
