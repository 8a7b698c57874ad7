#include "fuzz/campaign/audit.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/replay/file_names.h"
#include "fuzz/replay/replays.h"
#include "fuzz/replay/scenario_files.h"
#include "system/files.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

struct AuditedRoot {
  NamedSite site;
  std::vector<fs::path> reached_by;  // likeliest witness first
  std::string witness;

  std::string status() const {
    return !witness.empty() ? "needed" : reached_by.empty() ? "never reached" : "no witness";
  }
};

bool has_site(const std::vector<NamedSite>& sites, const std::string& name) {
  return std::ranges::find(sites, name, &NamedSite::name) != sites.end();
}

std::vector<AuditedRoot> roots_to_audit(const Worker& worker, const std::vector<std::string>& names) {
  const std::vector<NamedSite>& all = worker.description().root_sites;
  for (const std::string& name : names) {
    if (!has_site(all, name)) throw UsageError(fmt::format("there is no root site '{}'", name));
  }
  std::vector<NamedSite> sites = all;
  if (!names.empty()) {
    std::erase_if(sites,
                  [&](const NamedSite& site) { return std::ranges::find(names, site.name) == names.end(); });
  } else if (!worker.target().shipped) {
    // An embedder answers for their own sites, if they have any.
    const std::vector<NamedSite> engines = Worker(find_target()).description().root_sites;
    std::erase_if(sites, [&](const NamedSite& site) { return has_site(engines, site.name); });
    if (sites.empty()) sites = all;
  }
  std::ranges::sort(sites, {}, &NamedSite::name);
  std::vector<AuditedRoot> roots(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) roots[i].site = sites[i];
  return roots;
}

std::vector<fs::path> corpus_files(const AuditOptions& options) {
  std::vector<fs::path> folders = corpus_folders(options.corpora);
  // What an earlier search has found need not be sought again.
  const fs::path found = fs::path(options.out) / "witnesses";
  if (options.time.seconds > 0 && is_directory(found)) folders.push_back(found);
  std::vector<fs::path> files = scenarios_in(folders);
  std::erase_if(files, holds_bytes);
  return files;
}

// Replays the corpus with every root in place. A scenario that is not sound then can prove nothing.
void survey(Worker& worker, const AuditOptions& options, std::vector<AuditedRoot>& roots, Report& report) {
  std::vector<Replay> replays = replay_files(worker, options.jobs, corpus_files(options), {.sites = true});
  for (Replay& replay : replays) {
    const fs::path file = replay.check.name;
    Counts sites = take_site_counts(replay.counts);
    for (AuditedRoot& root : roots) {
      if (!replay.is_sound() || sites["root/" + root.site.name] == 0) continue;
      const bool is_named_for_it = plain_name(file.stem().native()).ends_with(plain_name(root.site.name));
      root.reached_by.insert(is_named_for_it ? root.reached_by.begin() : root.reached_by.end(), file);
    }
    replay.is_sound() ? add_counts(report.counts, replay.counts) : add_replay(report, std::move(replay));
  }
}

bool fails_without(Worker& worker, const AuditedRoot& root, const fs::path& file) {
  return worker.replay({.file = file, .faults = {root.site.name}, .stacks = false}).finding.has_value();
}

// The target whose scenarios reach the site most often, or all of them if there is no telling.
std::vector<TargetProgram> targets_for(const AuditedRoot& root) {
  std::vector<TargetProgram> targets = shipped_targets();
  std::erase_if(targets, [](const TargetProgram& target) { return target.takes_bytes(); });
  const auto reach = [&](const TargetProgram& target) {
    return std::ranges::count(root.reached_by, target.name, home_target);
  };
  const TargetProgram best = std::ranges::max(targets, {}, reach);
  return reach(best) > 0 ? std::vector{best} : targets;
}

void fuzz_for_witness(Worker& worker, const AuditOptions& options, double seconds, AuditedRoot& root,
                      Report& report) {
  const fs::path out = options.out;
  const std::string name = plain_name(root.site.name);
  const Report campaign =
      run_campaign({.targets = worker.target().shipped ? targets_for(root) : std::vector{worker.target()},
                    .faults = {root.site.name},
                    .seeds = corpus_folders(options.corpora),
                    .out = out / "audit" / name,
                    .seconds = seconds,
                    .jobs = std::max(options.jobs, 1U),
                    .stop_at_first = true});
  throw_if_interrupted();
  std::ranges::copy_if(campaign.checks, std::back_inserter(report.checks),
                       [](const Check& check) { return check.verdict == Verdict::failed; });
  for (const Finding& finding : campaign.findings) {
    Scenario scenario = read_scenario(finding.scenario);
    // The minimiser drops a fault that a finding can do without.
    if (std::exchange(scenario.header.faults, {}).empty()) {
      report.add(finding);
    } else if (root.witness.empty()) {
      root.witness = out / "witnesses" / plain_name(scenario.header.target) / (name + ".scenario");
      write_file(root.witness, print_scenario(scenario));
      if (Replay sound = worker.replay({.file = root.witness}); sound.finding) {
        root.witness.clear();
        add_replay(report, std::move(sound));
      }
    }
  }
}

}  // namespace

Report audit_roots(const AuditOptions& options) {
  Worker worker(find_target(options.target));
  std::vector<AuditedRoot> roots = roots_to_audit(worker, options.sites);
  Report report;
  survey(worker, options, roots, report);
  for_each_with_workers(
      worker, options.jobs, roots.size(), "root sites", [&](Worker& own, std::size_t index) {
        AuditedRoot& root = roots[index];
        const auto found = std::ranges::find_if(
            root.reached_by, [&](const fs::path& file) { return fails_without(own, root, file); });
        if (found != root.reached_by.end()) root.witness = *found;
      });

  const auto missing = static_cast<double>(std::ranges::count(roots, "", &AuditedRoot::witness));
  Table table{"Root sites", {"site", "place", "status", "witness"}};
  for (AuditedRoot& root : roots) {
    if (root.witness.empty() && options.time.seconds > 0)
      fuzz_for_witness(worker, options, options.time.seconds / missing, root, report);
    const bool needed = !root.witness.empty();
    table.rows.push_back({root.site.name, root.site.place(), root.status(), root.witness});
    report.checks.push_back(
        {root.site.name, needed ? Verdict::clean : Verdict::finding,
         needed ? "needed, by " + root.witness : fmt::format("{}, at {}", root.status(), root.site.place())});
  }
  report.tables.push_back(table);
  return report;
}

}  // namespace coalmine
