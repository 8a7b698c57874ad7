#include "fuzz/foreign/program_replayer.h"

#include "fuzz/foreign/script_minimiser.h"
#include "fuzz/programs/test_files.h"
#include "fuzz/replay/replays.h"
#include "system/quantities.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr double replay_time_factor = 8;  // a replay has more collections, guards and watches
constexpr std::size_t lines_of_a_short_script = 8;
constexpr std::size_t most_lines_shown = 20;

class ProgramReplayer : public Replayer {
 public:
  ProgramReplayer(const ProgramRecipe& recipe, const ProgramSource& source)
      : recipe_(recipe), source_(source), replays_(recipe.command, recipe.seconds * replay_time_factor) {}

  std::vector<std::string> evidence_for(const TargetProgram&) override {
    std::vector<std::string> names;
    if (!recipe_.modules.empty()) names.emplace_back("programs.reached_module");
    if (recipe_.command.takes_ceiling()) names.emplace_back("programs.reached_ceiling");
    // Only a language's file can say where a canary is.
    if (recipe_.command.consults || !recipe_.command.takes_ceiling())
      names.emplace_back(recipe_.splices_tests() ? "programs.collected" : "programs.in_flight");
    return names;
  }

  std::vector<fs::path> files_in(const fs::path& folder) const override {
    std::vector<fs::path> files = scripts_under(folder, source_.extension());
    std::erase_if(files, [&](const fs::path& file) { return file.extension() != source_.extension(); });
    return files;
  }

  SavedSuspect saved_form(const Suspect& suspect) override {
    const CorpusEntry entry = CorpusEntry::parse(suspect.input);
    const std::string kind = suspect.signature.substr(0, suspect.signature.find(':'));
    const TrialSettings settings =
        replays_.plainest_settings(source_.spell(entry.input, entry.settings.text()).text, entry.settings,
                                   kind.empty() ? FindingKind::crash : finding_kind_named(kind));
    std::string script = source_.spell(entry.input, settings.text()).text;
    entries_[script] = {settings, entry.input};
    return {std::move(script), source_.extension()};
  }

  bool replays_exactly() const override { return false; }

  Replay replay(const fs::path& file) override {
    // In a language whose comments are not known, a script cannot state its settings.
    const auto entry = entries_.find(read_file(file));
    Replay result =
        replays_.replay(file, entry != entries_.end() ? std::optional(entry->second.settings) : std::nullopt);
    if (result.finding) witnesses_[result.finding->signature].push_back(result);
    return result;
  }

  void relocate(Replay& replay, const fs::path& file) override { replays_.relocate(replay, file); }

  // A killed campaign's are known by the marks that few findings need.
  bool may_be_raw(const Replay& replay) const override {
    const std::string& script = replay.finding.value().scenario;
    return entries_.contains(script) || script.find("@@ step") != std::string::npos;
  }

  // A search can end in a script that is long, yet has nothing to spare. Another start may do better.
  std::optional<Replay> minimise(const fs::path&, const std::string& signature, double seconds) override {
    const auto length = [](const Replay& replay) { return replay.finding.value().scenario.size(); };
    std::vector<Replay> starts = std::exchange(witnesses_[signature], {});
    std::ranges::sort(starts, {}, length);
    std::optional<Replay> best;
    const double deadline = replays_.runner().seconds_used() + seconds;
    for (const Replay& start : starts) {
      const std::string& script = start.finding.value().scenario;
      ScriptSearch search = reduction_of(script);
      if (const auto entry = entries_.find(script); entry != entries_.end()) {
        search = [&input = entry->second.input, this](const TrialSettings& settings,
                                                      const ScriptTest& keeps) {
          return source_.shrink(input, settings.text(), keeps);
        };
      }
      const Replay result = minimise_script(replays_, start, search, deadline);
      if (!best || length(result) < length(*best)) best = result;
      if (lines_of(best->finding.value().scenario).size() <= lines_of_a_short_script ||
          replays_.runner().seconds_used() > deadline)
        break;
    }
    return best;
  }

  void complete(Report& report) const override {
    for (const Finding& finding : report.findings) {
      if (lines_of(finding.scenario).size() <= most_lines_shown)
        report.tables.push_back(as_table(finding.file, finding.scenario));
    }
    Table called{"Functions that returned under injection", {"function", "programs"}};
    Table missed{"Functions that never did", {"function"}};
    for (const std::string& function : source_.functions()) {
      const auto count = report.counts.find(std::string(function_count_prefix) + function);
      if (count != report.counts.end()) {
        called.rows.push_back({function, count_text(count->second)});
      } else {
        missed.rows.push_back({function});
      }
    }
    std::erase_if(report.counts,
                  [](const auto& count) { return count.first.starts_with(function_count_prefix); });
    if (!called.rows.empty() && !recipe_.modules.empty()) report.tables.push_back(called);
    if (!missed.rows.empty()) report.tables.push_back(missed);
  }

 private:
  const ProgramRecipe& recipe_;
  const ProgramSource& source_;
  ScriptReplays replays_;
  std::map<std::string, CorpusEntry> entries_;            // by the script that each was spelled as
  std::map<std::string, std::vector<Replay>> witnesses_;  // by signature
};

}  // namespace

std::unique_ptr<Replayer> program_replayer(const ProgramRecipe& recipe, const ProgramSource& source) {
  return std::make_unique<ProgramReplayer>(recipe, source);
}

}  // namespace coalmine
