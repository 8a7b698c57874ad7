#include "fuzz/replay/worker.h"

#include <fmt/core.h>

#include <algorithm>

#include "canaries/verify.h"
#include "engine/heap/heap.h"
#include "findings/json.h"
#include "fuzz/replay/file_names.h"
#include "fuzz/replay/scenario_files.h"
#include "system/activity.h"
#include "system/files.h"
#include "system/installation.h"
#include "system/memory.h"
#include "system/quantities.h"
#include "system/text.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

// A worker notices its own hangs long before this, unless it is blocked and so uses no processor time.
constexpr double usual_patience = 60;
constexpr double look_interval = 0.1;
// Many times what a usual scenario takes. A wait for a processor does not count, so load changes nothing.
constexpr double glance_seconds = 0.1;
constexpr double glance_interval = 0.01;
constexpr std::ptrdiff_t last_lines_shown = 12;
constexpr std::string_view line_prefix = "line ";

// An input that is no scenario has the defaults.
Header header_of(const WorkOrder& order) try {
  return order.as_bytes || order.file.empty() ? Header() : read_scenario_file(order.file).header;
} catch (const UsageError&) {
  return {};
}

bool is_out_of_memory(std::uint64_t peak, const WorkOrder& order) {
  if (peak <= resident_allowance) return false;
  return order.as_bytes || peak - resident_allowance > 2 * header_of(order).ceiling.value_or(default_ceiling);
}

// A scenario that asks for more steps or memory than usual gets more time in proportion.
double patience_for(const WorkOrder& order) {
  const Header header = header_of(order);
  return usual_patience * std::max({1.0, static_cast<double>(header.steps.value_or(0)) / default_steps,
                                    static_cast<double>(header.ceiling.value_or(0)) / default_ceiling});
}

// A replay reads its file more than once, which a pipe or a device would not bear.
std::string why_not_replayable(const fs::path& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  return error ? error.message() : is_regular_file(status) ? "" : "not a regular file";
}

std::vector<std::string> last_lines(const std::string& text) {
  const std::vector<std::string_view> lines = lines_of(text);
  return {lines.end() - std::min(std::ssize(lines), last_lines_shown), lines.end()};
}

}  // namespace

Worker::Worker(TargetProgram target, Launch launch) : target_(std::move(target)), launch_(std::move(launch)) {
  launch_.command = {target_.program};
  launch_.environment[environment::worker] = "1";
  launch_.environment[environment::faults] = "";
  launch_.channel = true;
  const std::optional<Report> reply = ask({});
  if (reply) {
    description_ = description_in(*reply);
    return;
  }
  const Exit& exit = child_->wait(0);
  const std::vector<std::string> said = last_lines(exit.errors);
  const std::string cause =
      fmt::format("{} does not answer as a Coalmine fuzz target ({}){}", target_.program.string(),
                  exit.text(), said.empty() ? "" : ": " + said.back());
  if (target_.shipped) throw std::runtime_error(cause);
  throw UsageError(cause);
}

Replay Worker::replay(WorkOrder order) {
  if (const std::string cause = why_not_replayable(order.file); !cause.empty()) {
    return {.check = {order.file, Verdict::bad_input, cause}};
  }
  order.as_bytes = takes_as_bytes(order);
  const bool was_used = child_.has_value();
  std::optional<Report> reply = ask(order);
  if (!reply && was_used && child_->ends_within(0)) {
    // It may have been ending already, because of an earlier scenario. Only a new one's death is evidence.
    child_.reset();
    reply = ask(order);
  }
  if (!reply) reply = last_words(order);

  Replay replay{.order = order,
                .check = reply->checks.at(0),
                .counts = std::move(reply->counts),
                .plots = std::move(reply->plots)};
  Check& check = replay.check;
  check.name = order.file;
  if (check.verdict == Verdict::bad_input && check.detail.starts_with(line_prefix)) {
    check.detail.replace(0, line_prefix.size(), order.file + ':');
  }
  if (!reply->findings.empty()) {
    Finding& finding = replay.finding.emplace(std::move(reply->findings.front()));
    finding.file = order.file;
    finding.reproduce = command_for(order);
    if (finding.scenario.empty()) finding.scenario = read_scenario_text(order.file);
    check.detail = finding.signature;
  }
  return replay;
}

Silence Worker::glance(WorkOrder order) {
  order.as_bytes = takes_as_bytes(order);
  if (child_ && child_->ends_within(0)) child_.reset();
  if (!child_) ask({});  // so that its start is not counted
  const Activity first = activity_of(child_->pid());
  child_->send(to_line(order));
  Activity last = first;
  for (double slept = 0; !child_->receive(glance_interval) && !child_->ends_within(0);) {
    const Activity now = activity_of(child_->pid());
    slept = now.asleep && now.processor_seconds == last.processor_seconds ? slept + glance_interval : 0;
    last = now;
    if (std::max(slept, now.processor_seconds - first.processor_seconds) < glance_seconds) continue;
    child_.reset();
    return slept >= glance_seconds ? Silence::asleep : Silence::busy;
  }
  return Silence::none;
}

void Worker::relocate(Replay& replay, const std::string& file) const {
  Finding& finding = replay.finding.value();
  for (Moment& moment : finding.moments) {
    if (!moment.script.empty()) moment.script = file;
  }
  replay.order.file = replay.check.name = finding.file = file;
  finding.reproduce = command_for(replay.order);
}

void Worker::check_settings(WorkOrder order) {
  if (order.faults.empty() && order.inject.empty() && order.executor.empty()) return;
  if (!order.executor.empty() && order.executor != "both" && !executor_named(order.executor)) {
    throw UsageError(fmt::format("--executor takes tree, bytecode or both, not '{}'", order.executor));
  }
  const TemporaryFolder folder;
  order = {.file = folder / "empty.scenario",
           .faults = order.faults,
           .inject = order.inject,
           .executor = order.executor,
           .stacks = false};
  write_scratch_file(order.file, print_scenario({.body = {Node()}}));
  const std::optional<Report> reply = ask(order);
  if (!reply || reply->verdict() != Verdict::bad_input) return;
  const std::string& detail = reply->checks.at(0).detail;
  throw UsageError(detail.starts_with(line_prefix) ? detail.substr(detail.find(": ") + 2) : detail);
}

std::optional<Report> Worker::ask(const WorkOrder& order) {
  if (!child_) child_.emplace(launch_);
  child_->send(to_line(order));
  std::optional<double> patience;
  for (double waited = 0;; waited += look_interval) {
    if (waited >= usual_patience && !order.trace) {
      if (!patience) patience = patience_for(order);
      if (waited >= *patience) break;
    }
    const bool had_ended = child_->ends_within(0);
    const std::optional<std::string> line = child_->receive(look_interval);
    const std::uint64_t peak = had_ended ? 0 : peak_resident(child_->pid());
    out_of_memory_ = is_out_of_memory(peak, order);
    if (out_of_memory_ || (had_ended && !line)) break;
    if (!line) continue;
    if (peak > resident_allowance) child_.reset();  // or the next scenario would be blamed
    return report_from_json_text(*line);
  }
  return std::nullopt;
}

// The report that a worker failed to give.
Report Worker::last_words(const WorkOrder& order) {
  const Exit exit = child_->wait(0);
  child_.reset();
  Finding finding =
      out_of_memory_ ? make_finding(FindingKind::over_ceiling, "out-of-memory",
                                    fmt::format("the process grew to {}", size_text(exit.peak_resident)))
      : exit.timed_out
          ? make_finding(FindingKind::hang, "no-reply",
                         fmt::format("the target gave no reply in {}", duration_text(patience_for(order))))
          : make_finding(FindingKind::crash, plain_name(exit.text()),
                         fmt::format("the target ended with no reply: {}", exit.text()));
  finding.notes = last_lines(exit.errors);
  return {.checks = {{order.file, Verdict::finding}}, .findings = {finding}};
}

std::string Worker::command_for(const WorkOrder& order) const {
  std::vector<std::string> words{own_command(), "repro"};
  const auto flag = [&](const char* name, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {name, value});
  };
  const bool needs_reader = order.as_bytes && !holds_bytes(order.file);
  flag("--target", !target_.shipped ? target_.program.string() : needs_reader ? reader_target : "");
  for (const std::string& fault : order.faults) flag("--fault", fault);
  flag("--inject", order.inject);
  flag("--executor", order.executor);
  // The flag parser reads meaning into these two.
  words.push_back(order.file.find_first_of("-[") == 0 ? "./" + order.file : order.file);
  return shell_command(words);
}

}  // namespace coalmine
