#include "fuzz/replay/minimiser.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "fuzz/grammar/shrinker.h"
#include "fuzz/replay/file_names.h"
#include "fuzz/replay/replays.h"
#include "fuzz/replay/scenario_files.h"
#include "system/files.h"
#include "system/stopwatch.h"
#include "system/terminal.h"
#include "system/text.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

class Minimiser {
 public:
  Minimiser(Worker& worker, const WorkOrder& order, std::string signature, double seconds)
      : worker_(worker),
        signature_(std::move(signature)),
        seconds_(seconds),
        original_(read_scenario_text(order.file)),
        faults_(order.faults),
        order_{.file = folder_ / "candidate", .stacks = false, .as_bytes = worker.takes_as_bytes(order)} {
    if (order_.as_bytes) order_.faults = faults_;  // bytes have no header to name them
    if (signature_.starts_with("hang:")) silence_ = worker_.glance(order);
  }

  std::optional<Replay> run() {
    const std::string text = order_.as_bytes ? shrink_bytes() : shrink_scenario();
    if (text == original_) return std::nullopt;
    WorkOrder in_full = order_for(text);
    in_full.stacks = in_full.plot = true;
    if (Replay replay = worker_.replay(in_full); replay.shows(signature_)) return replay;
    // The glances may have led from the hang to something that is merely slow.
    if (std::exchange(silence_, Silence::none) == Silence::none || is_late()) return std::nullopt;
    tried_.clear();
    return run();
  }

 private:
  // Removes halves, then quarters, down to single bytes.
  std::string shrink_bytes() {
    std::string best = original_;
    for (std::size_t before = 0; std::exchange(before, best.size()) != best.size();) {
      for (std::size_t length = std::bit_floor(best.size()); length > 0; length /= 2) {
        for (std::size_t end = best.size(); end >= length && !is_late(); end -= length) {
          std::string candidate = std::string(best).erase(end - length, length);
          if (consult_in(candidate)) best = std::move(candidate);
        }
      }
    }
    return best;
  }

  std::string shrink_scenario() {
    Scenario best = read_scenario(original_);
    for (const std::string& fault : faults_) {
      if (std::ranges::count(best.header.faults, fault) == 0) best.header.faults.push_back(fault);
    }
    // A schedule that counts hits would break whenever an earlier statement went.
    if (!try_schedule(best, "none")) try_schedule(best, "every");
    shrink_tree(best);
    if (!try_schedule(best, "none") && try_schedule(best, "every")) shrink_tree(best);
    if (pin_schedule(best)) shrink_tree(best);
    return print_scenario(best);
  }

  void shrink_tree(Scenario& best) {
    best = shrink(
        best, "canary",
        [&](const Scenario& candidate) { return consult_in(print_scenario(candidate)).has_value(); },
        [&] { return is_late(); });
  }

  bool try_schedule(Scenario& best, std::string schedule) {
    std::swap(best.header.inject, schedule);
    if (consult_in(print_scenario(best))) return true;
    best.header.inject = std::move(schedule);
    return false;
  }

  bool pin_schedule(Scenario& best) {
    if (best.header.inject == "none") return false;
    const std::string consult = consult_in(print_scenario(best)).value_or("");
    return !consult.empty() &&
           (try_schedule(best, "at " + consult) || try_schedule(best, "refuse " + consult));
  }

  // If the text shows the finding, the consult that matters there, which may be empty.
  std::optional<std::string> consult_in(const std::string& text) {
    const auto [entry, is_new] = tried_.try_emplace(digest(text));
    std::optional<std::string>& consult = entry->second;
    if (!is_new) return consult;
    if (silence_ != Silence::none) {
      if (worker_.glance(order_for(text)) == silence_) consult = "";
    } else if (const Replay replay = worker_.replay(order_for(text)); replay.shows(signature_)) {
      consult = replay.finding->consult;
    }
    if (consult) bytes_ = text.size();
    progress_.show(
        fmt::format("minimising {}: {} bytes after {} replays", signature_, bytes_, tried_.size()));
    return consult;
  }

  const WorkOrder& order_for(const std::string& text) const {
    write_scratch_file(order_.file, text);
    return order_;
  }

  bool is_late() const { return clock_.seconds() > seconds_; }

  Worker& worker_;
  std::string signature_;
  double seconds_;
  std::string original_;
  std::vector<std::string> faults_;
  TemporaryFolder folder_;
  WorkOrder order_;
  // Of a hang. A candidate that falls silent in the same way is taken to hang, and only the last is waited
  // for.
  Silence silence_ = Silence::none;
  std::size_t bytes_ = original_.size();
  std::map<std::string, std::optional<std::string>> tried_;  // by digest
  Stopwatch clock_;
  Progress progress_;
};

}  // namespace

std::optional<Replay> minimise(Worker& worker, const WorkOrder& order, const std::string& signature,
                               double seconds) {
  return Minimiser(worker, order, signature, seconds).run();
}

Report minimize_file(const MinimizeOptions& options) {
  Worker worker(find_target(options.target));
  const WorkOrder order{.file = options.file, .faults = options.faults, .plot = true};
  worker.check_settings(order);
  const Replay original = worker.replay(order);
  if (original.check.verdict == Verdict::bad_input) return {.checks = {original.check}};
  if (!original.finding)
    throw UsageError(options.file + ": there is no finding to keep; is a --fault missing?");

  const char* extension = original.order.as_bytes ? ".min.bytes" : ".min.scenario";
  const std::string output = options.output.empty()
                                 ? std::filesystem::path(options.file).replace_extension(extension).string()
                                 : options.output;
  check_writable(output);
  Replay smallest =
      minimise(worker, order, original.finding->signature, options.time.seconds).value_or(original);
  const std::string text = smallest.finding.value().scenario;
  write_file(output, text);
  worker.relocate(smallest, output);

  Report report;
  report.tables.push_back(as_table(
      fmt::format("{} ({} bytes, from {})", output, text.size(), original.finding->scenario.size()), text));
  // A device, such as /dev/stdout, cannot be read back.
  add_replay(report,
             std::filesystem::is_regular_file(std::filesystem::symlink_status(output)) ? smallest : original);
  return report;
}

}  // namespace coalmine
