#include "fuzz/foreign/script_commands.h"

#include <fmt/format.h>

#include "fuzz/foreign/script_minimiser.h"
#include "fuzz/programs/language.h"
#include "fuzz/programs/test_files.h"
#include "fuzz/replay/replays.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

std::optional<TrialSettings> settings_of(const ForeignOptions& runtime) try {
  if (runtime.settings.empty()) return std::nullopt;
  return TrialSettings::parse(runtime.settings);
} catch (const std::invalid_argument& error) {
  throw UsageError(fmt::format("--settings: {}", error.what()));
}

ScriptReplays replays_for(const fs::path& file, const ForeignOptions& runtime) {
  return {learn_command(runtime.command, !runtime.has_no_sandbox, file.extension()),
          runtime.timeout.seconds > 0 ? runtime.timeout.seconds : default_replay_seconds};
}

std::vector<fs::path> scripts_among(const std::vector<std::string>& inputs, const ForeignOptions& runtime) {
  const std::string extension = extension_of_program(RuntimeCommand{runtime.command}.program_name());
  std::vector<fs::path> files;
  for (const std::string& input : inputs) {
    const std::vector<fs::path> found =
        fs::is_directory(input) ? scripts_under(input, extension) : std::vector<fs::path>{input};
    if (found.empty()) throw UsageError(input + ": the folder holds no scripts");
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

}  // namespace

Report reproduce_scripts(const std::vector<std::string>& inputs, const ForeignOptions& runtime) {
  const std::optional<TrialSettings> settings = settings_of(runtime);
  const std::vector<fs::path> files = scripts_among(inputs, runtime);
  ScriptReplays replays = replays_for(files.front(), runtime);
  Report report;
  for (const fs::path& file : files) add_replay(report, replays.replay(file, settings));
  return report;
}

Report minimize_script(const MinimizeOptions& options, const ForeignOptions& runtime) {
  const fs::path file = options.file;
  const std::string output =
      !options.output.empty() ? options.output
                              : fs::path(file).replace_extension(".min" + file.extension().string()).string();
  const std::optional<TrialSettings> settings = settings_of(runtime);
  ScriptReplays replays = replays_for(file, runtime);
  const Replay original = replays.replay(file, settings);
  if (original.check.verdict == Verdict::bad_input) return {.checks = {original.check}};
  if (!original.finding) throw UsageError(options.file + ": there is no finding to keep");
  check_writable(output);

  const std::string& script = original.finding->scenario;
  Replay smallest = minimise_script(replays, original, reduction_of(script),
                                    replays.runner().seconds_used() + options.time.seconds);
  const std::string text = smallest.finding.value().scenario;
  write_file(output, text);
  replays.relocate(smallest, output);
  Report report{
      .tables = {as_table(fmt::format("{} ({} bytes, from {})", output, text.size(), script.size()), text)}};
  add_replay(report, std::move(smallest));
  return report;
}

}  // namespace coalmine
