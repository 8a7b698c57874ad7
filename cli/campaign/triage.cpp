#include "cli/campaign/triage.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/replay/minimiser.h"
#include "cli/scenario_files.h"
#include "cli/system/files.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view raw_mark = "# not minimised yet\n";
constexpr double seconds_to_minimise = 20;

// With the header lines that make it replay by itself. Nothing if it is not a scenario.
std::optional<std::string> as_scenario(const Suspect& suspect) {
  if (TargetProgram{suspect.target}.takes_bytes()) return std::nullopt;
  try {
    Scenario scenario = read_scenario(suspect.input);
    scenario.header.target = suspect.target;
    scenario.header.faults = suspect.faults;
    scenario.header.expect.reset();  // as while fuzzing
    return print_scenario(scenario).append(raw_mark);
  } catch (const ScenarioError&) {
    return std::nullopt;
  }
}

std::string why_it_cannot_count(const fs::path& file, const std::vector<std::string>& faults) try {
  if (holds_bytes(file)) return "";
  for (const std::string& fault : read_scenario_file(file).header.faults) {
    if (std::ranges::find(faults, fault) == faults.end()) return "it needs --fault " + fault;
  }
  return "";
} catch (const UsageError& error) {
  return error.what();
}

}  // namespace

Triage::Triage(const CampaignFolder& folder, Worker& worker, std::vector<std::string> faults)
    : folder_(folder), worker_(worker), faults_(std::move(faults)) {
  for (const fs::path& left : fs::directory_iterator(folder_.work())) {
    Counts stale;
    Workshop workshop(left);
    for (const Suspect& suspect : workshop.harvest(stale)) save(suspect);
    workshop.close(folder_.corpus());
  }
  for (const fs::path& file : scenarios_in({folder_.findings(), folder_.unconfirmed()})) take_up(file);
}

void Triage::take_up(const fs::path& file) {
  std::string why = why_it_cannot_count(file, faults_);
  if (why.empty()) {
    const Replay result = replay(file, false);
    if (result.finding && !findings_.contains(result.finding->signature))
      return adopt(file, result.finding->signature);
    // What a killed campaign had yet to sort out.
    if (result.finding && (holds_bytes(file) || result.finding->scenario.ends_with(raw_mark))) {
      fs::remove(file);
      return;
    }
    why = result.finding                               ? "it repeats " + result.finding->signature
          : result.check.verdict == Verdict::bad_input ? result.check.detail
                                                       : "it gives no finding now";
  }
  fs::path kept = file;
  if (file.parent_path() != folder_.unconfirmed()) {
    kept = folder_.unconfirmed() / fmt::format("{}-{}{}", file.stem().string(),
                                               digest(read_scenario_text(file)).substr(0, 8),
                                               file.extension().string());
    rename(file, kept);
  }
  set_aside_.rows.push_back({kept, why});
}

fs::path Triage::save(const Suspect& suspect) const {
  const std::optional<std::string> scenario = as_scenario(suspect);
  const std::string text = scenario.value_or(suspect.input);
  fs::path file = folder_.unconfirmed() / fmt::format("{}-{}{}", plain_name(suspect.target), digest(text),
                                                      scenario ? ".scenario" : bytes_extension);
  write_file(file, text);
  return file;
}

bool Triage::examine(const Suspect& suspect) {
  if (findings_.contains(suspect.signature)) return false;
  const fs::path file = save(suspect);
  const Replay result = replay(file, false);
  if (!result.finding) {
    // Every replay should be exact, so anything but a matter of time or memory is Coalmine's own failure.
    const std::string claim = !suspect.signature.empty() ? suspect.signature
                              : suspect.slow_or_large    ? "a timeout or out-of-memory"
                                                         : "a crash";
    doubts_.emplace_back(suspect.signature,
                         Check{file, suspect.slow_or_large ? Verdict::vacuous : Verdict::failed,
                               fmt::format("the fuzzer saw {} here, but a replay does not", claim)});
    return false;
  }
  const bool is_new = !findings_.contains(result.finding->signature);
  if (is_new) {
    adopt(file, result.finding->signature);
  } else {
    fs::remove(file);
  }
  return is_new;
}

Replay Triage::replay(const fs::path& file, bool in_full) {
  // Bytes have no header to name the faults.
  return worker_.replay({.file = file,
                         .faults = holds_bytes(file) ? faults_ : std::vector<std::string>(),
                         .plot = in_full,
                         .stacks = in_full});
}

void Triage::adopt(const fs::path& file, const std::string& signature) {
  // The digest keeps apart signatures that have one plain name.
  const fs::path home =
      file.parent_path() == folder_.findings()
          ? file
          : folder_.findings() / fmt::format("{}-{}{}", plain_name(signature), digest(signature).substr(0, 4),
                                             file.extension().string());
  rename(file, home);
  Replay result = replay(home, true);
  if (!result.finding)
    throw std::runtime_error(home.string() + " gives a finding in one replay, and none in the next");
  findings_[signature] = std::move(result);
}

void Triage::minimise_findings() {
  for (auto& [signature, result] : findings_) {
    const Finding& finding = *result.finding;
    if (!finding.scenario.ends_with(raw_mark)) continue;
    const std::string text =
        print_scenario(minimise(worker_, read_scenario(finding.scenario), signature, seconds_to_minimise));
    write_file(finding.file, text);
    adopt(fs::path(finding.file), signature);
  }
}

std::vector<Check> Triage::doubts() const {
  std::vector<Check> checks;
  for (const auto& [signature, check] : doubts_) {
    if (!findings_.contains(signature)) checks.push_back(check);
  }
  return checks;
}

}  // namespace coalmine
