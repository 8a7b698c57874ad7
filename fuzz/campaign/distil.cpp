#include "fuzz/campaign/distil.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fuzz/campaign/campaign_folder.h"
#include "fuzz/campaign/fuzz_work_dir.h"
#include "fuzz/replay/file_names.h"
#include "fuzz/replay/replays.h"
#include "fuzz/replay/scenario_files.h"
#include "system/files.h"
#include "system/quantities.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

// A campaign's folder stands for its corpus.
fs::path corpus_at(const fs::path& folder) {
  return CampaignFolder::is_at(folder) ? folder / "corpus" : folder;
}

// No campaign may be using files that are about to change.
std::optional<CampaignFolder> lock_campaign_around(const fs::path& folder) {
  for (fs::path around = weakly_canonical(absolute(folder)); around.has_relative_path();
       around = around.parent_path()) {
    if (CampaignFolder::is_at(around)) return std::optional<CampaignFolder>(std::in_place, around);
  }
  return std::nullopt;
}

std::vector<TargetProgram> targets_of(const DistilOptions& options) {
  return options.target.empty() ? shipped_targets() : std::vector{find_target(options.target)};
}

bool is_a_campaigns_corpus(const fs::path& folder) {
  return CampaignFolder::is_at(folder / "..") && equivalent(folder, folder / "../corpus");
}

// In a campaign, or with no --target, only its folder says whose a file is.
Files files_of(const TargetProgram& target, const fs::path& folder, const DistilOptions& options) {
  if (!options.target.empty()) {
    if (!is_a_campaigns_corpus(folder)) return scenarios_for(target, folder);
    return exists(folder / target.name) ? scenarios_under(folder / target.name) : Files();
  }
  Files files;
  for (const fs::path& file : scenarios_under(folder)) {
    const std::string home = home_target(file);
    if (home.empty())
      throw UsageError(file.string() + " is not in a folder named for a target: give --target");
    if (home == target.name) files.push_back(file);
  }
  return files;
}

// Those of the candidates that libFuzzer's merge would add to the base.
std::set<fs::path> adding_coverage(const TargetProgram& target, const Files& base, const Files& candidates) {
  if (candidates.empty()) return {};
  const TemporaryFolder folder;
  const FuzzWorkDir work_dir(folder.path(), target, {});
  const Exit exit = run_child(work_dir.launch(
      {"-merge=1", work_dir.copy_inputs("base", base), work_dir.copy_inputs("candidates", candidates)}));
  if (!exit.succeeded())
    throw std::runtime_error(fmt::format("libFuzzer's merge failed ({}): {}", exit.text(), exit.errors));
  // Only what libFuzzer has added has a scenario's name.
  std::set<std::string> added;
  for (const fs::path& file : scenarios_under(folder / "base")) added.insert(digest(read_file(file)));
  std::set<fs::path> chosen;
  for (const fs::path& file : candidates) {
    if (added.erase(digest(read_scenario_text(file))) > 0) chosen.insert(file);
  }
  return chosen;
}

// Returns the files with an allowed verdict. One that has a finding or cannot be read goes into the report.
Files sound_among(const TargetProgram& target, const Files& files, const std::set<Verdict>& allowed,
                  const DistilOptions& options, Report& report) {
  if (files.empty()) return {};
  Worker worker(target);
  Files sound;
  for (Replay& replay : replay_files(worker, options.jobs, files, {.header_faults = false})) {
    if (allowed.contains(replay.check.verdict)) {
      sound.emplace_back(replay.check.name);
    } else if (replay.check.verdict != Verdict::vacuous) {
      add_replay(report, std::move(replay));
    }
  }
  return sound;
}

void add_row(Report& report, const TargetProgram& target, std::size_t first, std::size_t second,
             std::size_t third) {
  report.tables.front().rows.push_back(
      {target.name, count_text(first), count_text(second), count_text(third)});
  report.checks.push_back({target.name});
}

}  // namespace

Report merge_corpora(const DistilOptions& options) {
  const auto lock = lock_campaign_around(options.folder);
  const fs::path corpus = corpus_at(options.folder);
  Report report{.tables = {{"Merged into " + corpus.string(), {"target", "had", "offered", "added"}}}};
  for (const TargetProgram& target : targets_of(options)) {
    Files offered;
    for (const std::string& source : options.sources) {
      std::ranges::copy(files_of(target, corpus_at(source), options), std::back_inserter(offered));
    }
    if (offered.empty()) continue;
    const fs::path home =
        (corpus / "").parent_path().filename() == target.name ? corpus : corpus / target.name;
    const Files had = exists(home) ? scenarios_under(home) : Files();
    const std::set<fs::path> added =
        adding_coverage(target, had, sound_among(target, offered, {Verdict::clean}, options, report));
    for (const fs::path& file : added) {
      const std::string text = read_file(file);
      write_file(home / (digest(text) + ".scenario"), text);
    }
    add_row(report, target, had.size(), offered.size(), added.size());
  }
  return report;
}

Report prune_corpus(const DistilOptions& options) {
  const auto lock = lock_campaign_around(options.folder);
  const fs::path corpus = corpus_at(options.folder);
  Report report{.tables = {{"Pruned " + corpus.string(),
                            {"target", "had", options.dry_run ? "would go" : "removed", "left"}}}};
  for (const TargetProgram& target : targets_of(options)) {
    const Files all = files_of(target, corpus, options);
    if (all.empty()) continue;
    Files named;
    Files generated;
    for (const fs::path& file : all) (is_digest(file.stem().native()) ? generated : named).push_back(file);
    Files spare = sound_among(target, generated, {Verdict::clean, Verdict::vacuous}, options, report);
    const std::set<fs::path> needed = adding_coverage(target, named, spare);
    std::erase_if(spare, [&](const fs::path& file) { return needed.contains(file); });
    if (!options.dry_run) std::ranges::for_each(spare, [](const fs::path& file) { fs::remove(file); });
    add_row(report, target, all.size(), spare.size(), all.size() - spare.size());
  }
  return report;
}

}  // namespace coalmine
