#include "fuzz/foreign/trial_oracles.h"

#include <fmt/format.h>

#include <csignal>

#include "fuzz/foreign/sanitizer_report.h"
#include "fuzz/programs/test_files.h"
#include "system/text.h"

namespace coalmine {
namespace {

using stress::Collecting;
using stress::Incident;

// A hang lasts this many times the limit, where the run with nothing injected took that fraction of it.
constexpr double hang_factor = 10;

constexpr int most_timeouts = 3;

// The others come from outside, or from the sandbox's limits.
bool is_crash(int signal) {
  return std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}, signal) != 0;
}

// Up to the first refusal, and in whole lines.
std::string comparable_output(const TrialResult& trial) {
  std::string_view output = trial.exit.output;
  if (trial.record.refusals > 0) output = output.substr(0, trial.record.first_refusal.bytes_printed);
  return read_marks(output.substr(0, output.rfind('\n') + 1)).steady_output;
}

std::string_view line_around(std::string_view text, std::size_t at) {
  text.remove_prefix(text.substr(0, at).rfind('\n') + 1);
  return text.substr(0, text.find('\n'));
}

class Judge {
 public:
  Judge(TrialRunner& runner, const ForeignScript& script, const TrialOrder& order, const TrialResult& trial,
        const Marks& marks)
      : runner_(runner), script_(script), order_(order), trial_(trial), marks_(marks) {}

  std::optional<Sighting> verdict() {
    const Incident* incident = trial_.incident;
    if (incident != nullptr && stress::is_stale_use(*incident)) return sighting(FindingKind::swept_in_flight);
    if (auto found = failure_in_script()) return found;
    if (incident != nullptr && incident->is_stack_overflow) return std::nullopt;
    if (const auto report = sanitizer_report_in(trial_.exit.errors))
      return report->is_exhaustion() ? std::nullopt : sighting(FindingKind::crash);
    if (incident != nullptr && incident->kind == Incident::Kind::crash) return sighting(FindingKind::crash);
    if (incident != nullptr && incident->kind == Incident::Kind::overwritten)
      return sighting(FindingKind::swept_in_flight, name(), "a freed block was written to");
    if (auto found = unrecorded_crash()) return found;
    if (trial_.exit.timed_out) return hang();
    if (auto found = unjustified_refusal()) return found;
    const bool was_disturbed = trial_.record.collections > 0 || order_.settings.bytes != 0;
    return order_.compares && was_disturbed ? divergence() : std::nullopt;
  }

 private:
  std::optional<Sighting> sighting(FindingKind kind, std::string place = "", std::string message = "") const {
    return Sighting{kind, std::move(place), std::move(message), trial_, order_};
  }

  std::string name() const { return runner_.command().program_name(); }

  TrialResult run_with(const TrialSettings& settings, double seconds) {
    return runner_.run(script_, {settings, order_.start, seconds, order_.is_replay, order_.file});
  }
  TrialResult run_undisturbed(bool guards = false) { return run_with({.guards = guards}, order_.seconds); }

  std::optional<Sighting> failure_in_script() const try {
    if (!marks_.failure) return std::nullopt;
    const Marks::Failure& failure = *marks_.failure;
    return sighting(finding_kind_named(failure.kind), failure.place, failure.message);
  } catch (const std::invalid_argument&) {
    return std::nullopt;  // the program printed something that only looks like a mark
  }

  // No agent saw it.
  std::optional<Sighting> unrecorded_crash() {
    constexpr int shell_signal_base = 128;
    const Exit& exit = trial_.exit;
    const int signal =
        exit.signal == 0 && runner_.command().starts_processes ? exit.code - shell_signal_base : exit.signal;
    if (!is_crash(signal) || (signal == SIGSEGV && overflows_stack())) return std::nullopt;
    const std::string ending = Exit{.signal = signal}.text();
    return sighting(FindingKind::crash, fmt::format("{}:{}", name(), ending),
                    "the program dies of " + ending);
  }

  // Then it also dies with nothing injected, and touches far fewer pages first if it has half the stack.
  bool overflows_stack() {
    constexpr long fewest_pages = 128;
    const TrialResult whole = runner_.run(script_, {.seconds = order_.seconds});
    if (whole.exit.text() != trial_.exit.text()) return false;
    const TrialResult half = runner_.run(script_, {.seconds = order_.seconds, .halves_stack = true});
    return whole.page_faults - half.page_faults > fewest_pages;
  }

  // After a refusal, a program may loop by its own doing.
  std::optional<Sighting> hang() {
    if (trial_.record.collections == 0 || trial_.record.refusals > 0 || order_.settings.bytes != 0 ||
        run_with({.guards = false}, order_.seconds / hang_factor).exit.timed_out)
      return std::nullopt;
    TrialSettings unguarded = order_.settings;
    unguarded.guards = false;
    const double limit = order_.is_replay ? order_.seconds : order_.seconds * hang_factor;
    if (!run_with(unguarded, limit).exit.timed_out) return std::nullopt;
    return sighting(FindingKind::hang, name(), "the program hangs, but only if collections are injected");
  }

  // The proof that garbage could have made room is that the script finishes once it is collected.
  std::optional<Sighting> unjustified_refusal() {
    if (!marks_.caught_refusal || order_.settings.collecting == Collecting::always) return std::nullopt;
    const std::uint64_t bytes = order_.settings.bytes;
    const auto passes_under = [&](std::uint64_t ceiling) {
      TrialSettings collected = order_.settings;
      collected.collecting = Collecting::always;
      collected.bytes = ceiling;
      collected.guards = false;
      const TrialResult again = run_with(collected, order_.seconds);
      return again.exit.succeeded() && !read_marks(again.exit.output).caught_refusal &&
             again.record.refusals == 0 && again.record.collections > 0;
    };
    const bool is_suspect = trial_.record.refusals > 0 ? trial_.record.first_refusal.lacked_collection &&
                                                             is_refused_in_code_under_test()
                                                       : bytes != 0 && runner_.command().consults;
    // A lower ceiling allows for fragmentation.
    if (!is_suspect || !passes_under(bytes) || (bytes != 0 && !passes_under(bytes - bytes / 32)))
      return std::nullopt;
    return sighting(FindingKind::unjustified_refusal, trial_.record.refusals > 0 ? "" : name(),
                    "memory was refused while garbage could have made room");
  }

  // A trusted interpreter's own allocations are not, though a module asked for them.
  bool is_refused_in_code_under_test() const {
    const auto calls = trial_.record.first_refusal.snapshot.calls();
    return !calls.empty() && calls.front().at.module + 1 != trial_.run->session().processes[0].interpreter;
  }

  std::optional<Sighting> divergence() {
    // Without marks, nothing says where the runtime's own ceiling first refused.
    if (order_.settings.bytes != 0 && !has_marks(trial_.exit.output)) return std::nullopt;
    // Nor does anything say where a test begins to depend on when collections run.
    if (!has_marks(script_.text) && observes_collector(script_.text)) return std::nullopt;
    const TrialResult plain = run_undisturbed();
    const std::string seen = comparable_output(trial_);
    const std::string expected = comparable_output(plain);
    const std::size_t at = std::ranges::mismatch(seen, expected).in1 - seen.begin();
    if (at == seen.size() || at == expected.size()) return failure_to_pass(plain);

    // A program that reads the clock or an address differs by itself.
    const auto repeats = [&](const TrialResult& again, const std::string& first) {
      return line_around(comparable_output(again).append(first.size(), '\n'), at) == line_around(first, at);
    };
    if (!repeats(run_undisturbed(true), expected) || !repeats(run_undisturbed(), expected) ||
        comparable_output(runner_.run(script_, order_)).starts_with(expected.substr(0, at + 1)))
      return std::nullopt;
    const auto calls = read_marks(line_around(expected, at)).successful_calls;
    const auto shown = [&](const std::string& output) { return line_around(output, at).substr(0, 80); };
    return sighting(FindingKind::diverged, calls.empty() ? name() : calls.front().function,
                    fmt::format("the program prints '{}', where with nothing injected it prints '{}'",
                                shown(seen), shown(expected)));
  }

  std::optional<Sighting> failure_to_pass(const TrialResult& plain) const {
    if (!order_.settings.must_pass || trial_.exit.succeeded() || !plain.exit.succeeded() ||
        trial_.record.refusals > 0 || order_.settings.bytes != 0)
      return std::nullopt;
    return sighting(
        FindingKind::diverged, name(),
        fmt::format("the program fails ({}), but only if collections are injected", trial_.last_words()));
  }

  TrialRunner& runner_;
  const ForeignScript& script_;
  const TrialOrder& order_;
  const TrialResult& trial_;
  const Marks& marks_;
};

}  // namespace

std::string Sighting::key() const {
  constexpr std::size_t frames_compared = 2;
  std::string text = fmt::format("{}:{}", name_of(kind), place);
  const auto add = [&](std::string_view module, std::uint64_t offset) {
    if (offset != 0) text += fmt::format(" {}+{:#x}", module.substr(module.rfind('/') + 1), offset);
  };
  const auto add_address = [&](stress::ModuleAddress at) {
    add(trial.run->session().modules[at.module].view(), at.offset);
  };
  const auto add_stack = [&](const stress::StackSnapshot& stack, std::size_t frames) {
    for (const stress::Activation& call : stack.calls()) {
      // Many bugs meet in the same few frames of `strlen` or `printf`.
      if (trial.run->session().modules[call.at.module].view().find("/libc.so") != std::string_view::npos)
        continue;
      if (frames-- == 0) break;
      add_address({call.at.module, call.function});
    }
    add_address(stack.called);
  };
  if (!place.empty()) return text;
  if (kind == FindingKind::unjustified_refusal) {
    add_stack(trial.record.first_refusal.snapshot, 1);
  } else if (trial.incident != nullptr) {
    // A collector meets every kind of stale value in the same few functions.
    add_stack(trial.incident->use, frames_compared);
    if (trial.incident->in_collection) add_stack(trial.incident->birth.snapshot, 3 * frames_compared);
  } else if (const auto report = sanitizer_report_in(trial.exit.errors)) {
    for (const auto& frame : std::span(report->stack).first(std::min(frames_compared, report->stack.size())))
      add(frame.module, frame.offset);
  }
  return text;
}

std::optional<Sighting> judge_trial(TrialRunner& runner, const ForeignScript& script, const TrialOrder& order,
                                    const TrialResult& trial, const Marks& marks) {
  return Judge(runner, script, order, trial, marks).verdict();
}

Examination examine_script(TrialRunner& runner, const ForeignScript& script, TrialOrder order,
                           double patience) {
  Examination all;
  int timeouts = 0;
  const double deadline = runner.seconds_used() + patience;
  for (order.aimed_consult = 1; runner.seconds_used() < deadline; ++order.aimed_consult) {
    const TrialResult trial = runner.run(script, order);
    all.consults += trial.record.consults;
    all.collections += trial.record.collections;
    all.refusals += trial.record.refusals;
    timeouts += trial.exit.timed_out ? 1 : 0;
    const bool is_last = trial.record.aimed_at == 0 || timeouts == most_timeouts;
    all.timed_out = trial.exit.timed_out;
    all.ending = trial.exit.succeeded() ? "" : trial.last_words();
    all.sighting = judge_trial(runner, script, order, trial, read_marks(trial.exit.output));
    if (all.sighting || is_last) return all;
  }
  all.untried_from = order.aimed_consult;
  return all;
}

}  // namespace coalmine
