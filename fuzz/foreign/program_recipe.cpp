#include "fuzz/foreign/program_recipe.h"

#include <nlohmann/json.hpp>

#include "fuzz/foreign/trial_runner.h"

namespace coalmine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuntimeCommand, words, is_confined, directory, extension, set_up,
                                   starts_processes, is_sanitized, consults, calls_ready, start_seconds, loop,
                                   forks_when_ready)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramRecipe, command, lowest_ceiling, seconds, language, modules, corpus,
                                   survey_file)

std::unique_ptr<ProgramSource> ProgramRecipe::make_source(double survey_seconds) const {
  // A survey's script makes many calls.
  const TrialOrder order{{.guards = false}, Start::forked, 4 * seconds};
  const auto run = [runner = std::make_shared<TrialRunner>(command), order](const std::string& script) {
    const TrialResult trial = runner->run({script}, order);
    return ScriptRun{trial.exit.output + trial.exit.errors, trial.seconds};
  };
  return make_program_source({.language = language,
                              .program = command.program_name(),
                              .modules = modules,
                              .corpus = {corpus.begin(), corpus.end()},
                              .survey_file = survey_file,
                              .survey_seconds = survey_seconds,
                              .run = run});
}

// As numbers, since a path or an argument need not be UTF-8, which JSON's own strings are.
std::string ProgramRecipe::text() const { return nlohmann::json(nlohmann::json::to_cbor(*this)).dump(); }

ProgramRecipe ProgramRecipe::parse(std::string_view text) {
  return nlohmann::json::from_cbor(nlohmann::json::parse(text).get<std::vector<std::uint8_t>>());
}

CorpusEntry CorpusEntry::parse(std::string_view text) try {
  const std::string_view line = text.substr(0, text.find('\n'));
  CorpusEntry entry{TrialSettings::parse(line),
                    std::string(text.substr(std::min(line.size() + 1, text.size())))};
  entry.settings.each = {};
  entry.settings.must_pass = false;
  return entry;
} catch (const std::invalid_argument&) {
  return {};
}

}  // namespace coalmine
