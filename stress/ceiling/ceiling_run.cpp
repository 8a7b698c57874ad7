#include "stress/ceiling/ceiling_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <optional>

#include "system/child.h"
#include "system/quantities.h"
#include "system/stopwatch.h"

namespace coalmine {
namespace {

// Between two looks at its size, in seconds. A program touches some tens of MiB at most in the longer one.
constexpr double shortest_pause = 0.001;
constexpr double longest_pause = 0.01;

// Little is kept, because a child starts out as large as this process.
constexpr std::size_t errors_kept = 16384;
constexpr std::size_t longest_last_words = 200;

// A shell reports its child's fatal signal as this exit code plus the signal.
constexpr int shell_signal_base = 128;

int fatal_signal(const Exit& exit, const std::string& errors) {
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGKILL}) {
    if (exit.code == shell_signal_base + signal) return signal;
  }
  if (exit.signal != 0) return exit.signal;
  // A runner such as make gives an exit code of its own, and only names the signal.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL}) {
    if (errors.find(sigdescr_np(signal)) != std::string::npos) return signal;
  }
  return 0;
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

CeilingRun classify(const Exit& exit, const std::string& errors, const CeilingRules& rules) {
  if (exit.succeeded()) return {CeilingOutcome::completed};
  if (const std::string summary = sanitizer_summary(errors); !summary.empty()) {
    return {.outcome = CeilingOutcome::crashed, .ending = "sanitizer report", .last_words = summary};
  }
  const int signal = fatal_signal(exit, errors);
  const bool refused = signal == 0 || (signal == SIGABRT && rules.abort_refuses);
  return {.outcome = refused ? CeilingOutcome::refused : CeilingOutcome::crashed,
          .ending = Exit{.code = exit.code, .signal = signal}.text(),
          .last_words = last_line(errors)};
}

}  // namespace

std::string_view name_of(CeilingOutcome outcome) {
  constexpr std::array names{"completed", "refused", "crashed", "hung", "stopped", "evicted"};
  return names.at(static_cast<std::size_t>(outcome));
}

CeilingRuns::const_iterator lowest_that(CeilingOutcome outcome, const CeilingRuns& runs) {
  return std::find_if(runs.begin(), runs.end(),
                      [&](const auto& entry) { return entry.second.outcome == outcome; });
}

CeilingRun run_and_measure(std::vector<std::string> command, const CeilingRules& rules,
                           const MemoryLimits& limits) {
  std::string errors;
  const Listener keep_the_end = [&](std::string_view piece) {
    errors += piece;
    errors.erase(0, errors.size() - std::min(errors.size(), errors_kept));
  };
  const MemoryRoom room = limits.room();
  const std::uint64_t evict_at = room.bytes / 4 * 3;
  const std::uint64_t earlier_kills = limits.kills();

  const Stopwatch running;
  Child child({.command = std::move(command), .output = Stream::discard, .errors = keep_the_end});
  Footprint latest;
  Footprint largest;
  std::uint64_t code = 0;
  std::optional<CeilingOutcome> killed_as;
  while (!killed_as && !child.ends_within(std::clamp(running.seconds() / 2, shortest_pause, longest_pause))) {
    latest = footprint_of_session(child.pid());
    if (latest.resident > largest.resident) largest = latest;
    code = std::max(code, latest.code);
    if (running.seconds() >= rules.timeout) killed_as = CeilingOutcome::hung;
    if (latest.resident > evict_at) killed_as = CeilingOutcome::evicted;
    if (latest.resident > rules.stop_at) killed_as = CeilingOutcome::stopped;
  }
  const Exit& exit = child.kill();
  CeilingRun run = killed_as ? CeilingRun{.outcome = *killed_as, .last_words = last_line(errors)}
                             : classify(exit, errors, rules);
  if (limits.kills() > earlier_kills) {
    // The victim may have been a worker, whose parent then failed, hung or carried on.
    run = {.outcome = CeilingOutcome::evicted,
           .shortage = "the kernel killed a process for lack of memory, in this machine or cgroup"};
  } else if (killed_as == CeilingOutcome::evicted) {
    run.shortage = fmt::format("{} has only {} of memory free", room.owner, size_text(room.bytes));
  }
  // The kernel's peak leaves out descendants that were killed before anything waited for them.
  run.peak_resident = std::max(exit.peak_resident, killed_as ? latest.resident : 0);
  run.code = code;
  run.together = largest;
  run.seconds = exit.seconds;
  return run;
}

}  // namespace coalmine
