#include "fuzz/campaign/fuzz_work_dir.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "engine/heap/heap.h"
#include "findings/json.h"
#include "fuzz/replay/file_names.h"
#include "fuzz/replay/scenario_files.h"
#include "fuzz/replay/worker.h"
#include "system/files.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr int timeout_seconds = 25;
// Beyond what a replay allows, so that a replay can confirm it.
constexpr std::uint64_t resident_limit = resident_allowance + 3 * default_ceiling;

}  // namespace

FuzzWorkDir::FuzzWorkDir(fs::path path) : path_(std::move(path)) {
  std::ifstream setting(path_ / "setting");
  std::getline(setting, target_.name);
  for (std::string fault; std::getline(setting, fault, ',');) faults_.push_back(fault);
}

FuzzWorkDir::FuzzWorkDir(fs::path path, const TargetProgram& target, std::vector<std::string> faults)
    : path_(std::move(path)), target_(target), faults_(std::move(faults)) {
  create_directories(path_ / "bin");
  create_directories(path_ / "artifacts");
  create_symlink(absolute(target.program), path_ / "bin" / target_.name);
  write_scratch_file(path_ / "setting", fmt::format("{}\n{}", target_.name, fmt::join(faults_, ",")));
}

std::string FuzzWorkDir::link_folder(const std::string& name, const fs::path& folder) const {
  create_directories(folder);
  create_directory_symlink(absolute(folder), path_ / name);
  return name;
}

std::string FuzzWorkDir::copy_inputs(const std::string& name, const std::vector<fs::path>& files) const {
  create_directories(path_ / name);
  for (const fs::path& file : files) {
    const std::string input = read_scenario_text(file);
    write_scratch_file(path_ / name / digest(input), input);
  }
  return name;
}

Launch FuzzWorkDir::launch(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), target_.arguments.begin(), target_.arguments.end());
  // One large request is no sign of anything: the engine reserves address space for its ceiling.
  arguments.insert(
      arguments.begin(),
      {"bin/" + target_.name, "-artifact_prefix=artifacts/", fmt::format("-timeout={}", timeout_seconds),
       fmt::format("-rss_limit_mb={}", resident_limit >> 20), "-malloc_limit_mb=1000000"});
  Launch launch{.command = std::move(arguments),
                .environment = {{environment::faults, fmt::to_string(fmt::join(faults_, ","))},
                                {environment::journal, "journal"},
                                {environment::keep_going, "1"},
                                {"TMPDIR", "."}},
                .directory = path_,
                .output = Stream::discard};
  launch.environment.insert(target_.environment.begin(), target_.environment.end());
  return launch;
}

std::vector<Suspect> FuzzWorkDir::harvest(Counts& counts) {
  // A target writes to the journal before libFuzzer saves the same input, so they are read in the other
  // order.
  const std::vector<fs::path> artifacts =
      exists(path_ / "artifacts") ? scenarios_under(path_ / "artifacts") : std::vector<fs::path>();
  std::vector<Suspect> suspects;
  read_journal(counts, suspects);
  for (const fs::path& artifact : artifacts) {
    const std::string name = artifact.filename();
    if (name.starts_with("slow-unit-") || artifacts_.contains(artifact)) continue;
    std::string input = read_file(artifact);
    if (input.empty()) continue;  // libFuzzer has yet to write it
    artifacts_.insert(artifact);
    if (!inputs_.insert(digest(input)).second) continue;
    suspects.push_back({std::move(input), "", name.starts_with("timeout-") || name.starts_with("oom-"),
                        target_.name, faults_});
  }
  return suspects;
}

void FuzzWorkDir::close(const fs::path& corpora) const {
  const fs::path corpus = corpora / plain_name(target_.name);
  for (const fs::path& file : scenarios_under(path_)) {
    const bool is_a_jobs = file.parent_path().filename().native().starts_with('C');  // C1, C2, ...
    if (is_a_jobs && is_directory(corpus) && !is_empty(file)) rename(file, corpus / file.filename());
  }
  remove_all(path_);
}

void FuzzWorkDir::read_journal(Counts& counts, std::vector<Suspect>& suspects) {
  std::ifstream journal(path_ / "journal");
  journal.seekg(static_cast<std::streamoff>(journal_read_));
  for (std::string line; std::getline(journal, line) && !journal.eof();) {
    journal_read_ += line.size() + 1;
    Report entry;
    try {
      entry = report_from_json_text(line);
    } catch (const std::invalid_argument&) {
      continue;  // a full disk cut it short
    }
    add_counts(counts, entry.counts);
    for (Finding& finding : entry.findings) {
      inputs_.insert(digest(finding.scenario));
      if (!signatures_.insert(finding.signature).second) continue;
      suspects.push_back({std::move(finding.scenario), finding.signature, finding.kind == FindingKind::hang,
                          target_.name, faults_});
    }
  }
}

}  // namespace coalmine
