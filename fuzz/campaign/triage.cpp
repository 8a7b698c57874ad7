#include "fuzz/campaign/triage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fuzz/replay/file_names.h"
#include "fuzz/replay/scenario_files.h"
#include "system/files.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_to_minimise = 20;

// A name in the folder that no other text has.
fs::path name_by_contents(const fs::path& folder, const fs::path& like, const std::string& text) {
  return folder /
         fmt::format("{}-{}{}", like.stem().string(), digest(text).substr(0, 8), like.extension().string());
}

}  // namespace

Triage::Triage(const CampaignFolder& folder, Replayer& replayer) : folder_(folder), replayer_(replayer) {
  for (const fs::path& left : fs::directory_iterator(folder_.work())) {
    Counts stale;
    FuzzWorkDir work_dir(left);
    for (const Suspect& suspect : work_dir.harvest(stale)) save(suspect);
    work_dir.close(folder_.corpus());
  }
  std::vector<fs::path> files = replayer_.files_in(folder_.findings());
  std::ranges::copy(replayer_.files_in(folder_.unconfirmed()), std::back_inserter(files));
  for (const fs::path& file : files) take_up(file);
}

void Triage::take_up(const fs::path& file) {
  std::string why = replayer_.why_it_cannot_count(file);
  if (why.empty()) {
    const Replay result = replayer_.replay(file);
    if (result.finding && !findings_.contains(result.finding->signature)) return adopt(result);
    // What a killed campaign had yet to sort out.
    if (result.finding && replayer_.may_be_raw(result)) {
      fs::remove(file);
      return;
    }
    why = result.finding                               ? "it repeats " + result.finding->signature
          : result.check.verdict == Verdict::bad_input ? result.check.detail
                                                       : "it gives no finding now";
  }
  fs::path kept = file;
  if (file.parent_path() != folder_.unconfirmed()) {
    kept = name_by_contents(folder_.unconfirmed(), file, read_scenario_text(file));
    rename(file, kept);
  }
  set_aside_.rows.push_back({kept, why});
}

fs::path Triage::save(const Suspect& suspect) const {
  const auto [text, extension] = replayer_.saved_form(suspect);
  fs::path file =
      folder_.unconfirmed() / fmt::format("{}-{}{}", plain_name(suspect.target), digest(text), extension);
  write_file(file, text);
  return file;
}

bool Triage::examine(const Suspect& suspect) {
  if (findings_.contains(suspect.signature)) return false;
  const fs::path file = save(suspect);
  const std::string expected = replayer_.expected_signature(suspect, file);
  if (findings_.contains(expected)) {
    fs::remove(file);
    return false;
  }
  // A hang is slow to confirm, so it is minimised first, and one replay confirms both.
  const std::optional<Replay> minimised =
      expected.starts_with("hang:") ? minimise_file(file, expected) : std::nullopt;
  const Replay result = minimised ? *minimised : replayer_.replay(file);
  if (!result.finding) {
    const bool is_own_failure =
        !suspect.slow_or_large && (replayer_.replays_exactly() || suspect.signature.empty());
    const std::string claim = !suspect.signature.empty() ? suspect.signature
                              : suspect.slow_or_large    ? "a timeout or out-of-memory"
                                                         : "a crash";
    doubts_.emplace_back(suspect.signature,
                         Check{file, is_own_failure ? Verdict::failed : Verdict::vacuous,
                               fmt::format("the fuzzer saw {} here, but a replay does not", claim)});
    return false;
  }
  const bool is_new = !findings_.contains(result.finding->signature);
  if (is_new) {
    adopt(result);
  } else {
    fs::remove(file);
  }
  return is_new;
}

std::optional<Replay> Triage::minimise_file(const fs::path& file, const std::string& signature) {
  std::optional<Replay> smallest = replayer_.minimise(file, signature, seconds_to_minimise);
  if (!smallest) return std::nullopt;
  write_file(file, smallest->finding.value().scenario);
  replayer_.relocate(*smallest, file);
  return smallest;
}

void Triage::adopt(Replay replay) {
  const fs::path file = replay.order.file;
  const std::string signature = replay.finding.value().signature;
  if (file.parent_path() != folder_.findings()) {
    // The digest keeps apart signatures that have one plain name.
    fs::path home =
        folder_.findings() / fmt::format("{}-{}{}", plain_name(signature), digest(signature).substr(0, 4),
                                         file.extension().string());
    // An earlier run's file keeps its name, even if it shows another bug now.
    if (exists(home)) home = name_by_contents(folder_.findings(), home, replay.finding->scenario);
    rename(file, home);
    replayer_.relocate(replay, home);
  }
  if (replayer_.may_be_raw(replay)) unminimised_.push_back(signature);
  findings_[signature] = std::move(replay);
}

void Triage::minimise_findings() {
  for (const std::string& signature : std::exchange(unminimised_, {})) {
    Replay& replay = findings_.at(signature);
    replay = minimise_file(replay.order.file, signature).value_or(replay);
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
