#include "cli/replay/minimiser.h"

#include <fmt/core.h>

#include <map>

#include "cli/scenario_files.h"
#include "cli/system/files.h"
#include "cli/system/stopwatch.h"
#include "cli/system/terminal.h"
#include "fuzz/shrinker.h"

namespace coalmine {
namespace {

class Minimiser {
 public:
  Minimiser(Worker& worker, Scenario scenario, std::string signature, double seconds)
      : worker_(worker), best_(std::move(scenario)), signature_(std::move(signature)), seconds_(seconds) {}

  Scenario run() {
    // A schedule that counts hits would break whenever an earlier statement went.
    if (!try_schedule("none")) try_schedule("every");
    shrink_tree();
    if (!try_schedule("none") && try_schedule("every")) shrink_tree();
    if (pin_schedule()) shrink_tree();
    return best_;
  }

 private:
  void shrink_tree() {
    best_ = shrink(
        best_, [&](const Scenario& candidate) { return consult_in(candidate).has_value(); },
        [&] { return clock_.seconds() > seconds_; });
  }

  bool try_schedule(const std::string& schedule) {
    Scenario candidate = best_;
    candidate.header.inject = schedule;
    if (!consult_in(candidate)) return false;
    best_ = std::move(candidate);
    return true;
  }

  bool pin_schedule() {
    if (best_.header.inject == "none") return false;
    const std::string consult = consult_in(best_).value_or("");
    return !consult.empty() && (try_schedule("at " + consult) || try_schedule("refuse " + consult));
  }

  // If the scenario shows the finding, the consult that matters there, which may be empty.
  std::optional<std::string> consult_in(const Scenario& scenario) {
    const std::string text = print_scenario(scenario);
    const auto [entry, is_new] = tried_.try_emplace(digest(text));
    if (!is_new) return entry->second;
    const std::string file = folder_ / "candidate.scenario";
    write_scratch_file(file, text);
    const Replay replay = worker_.replay({.file = file, .stacks = false});
    if (replay.shows(signature_)) {
      entry->second = replay.finding->consult;
      bytes_ = text.size();
    }
    progress_.show(
        fmt::format("minimising {}: {} bytes after {} replays", signature_, bytes_, tried_.size()));
    return entry->second;
  }

  Worker& worker_;
  Scenario best_;
  std::string signature_;
  double seconds_;
  std::size_t bytes_ = print_scenario(best_).size();
  std::map<std::string, std::optional<std::string>> tried_;
  TemporaryFolder folder_;
  Stopwatch clock_;
  Progress progress_;
};

}  // namespace

Scenario minimise(Worker& worker, Scenario scenario, const std::string& signature, double seconds) {
  return Minimiser(worker, std::move(scenario), signature, seconds).run();
}

}  // namespace coalmine
