#include "fuzz/foreign/script_replays.h"

#include <fmt/format.h>

#include "stress/driver/runs/environment.h"
#include "stress/driver/secrets.h"
#include "system/installation.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

using stress::Aim;
using stress::Collecting;

// In seconds of processor time, for settings that take one run for each consult.
constexpr double patience_with_settings = 60;
constexpr double patience_with_a_guess = 5;

// The sturdiest first: without injection, it takes little to move the runtime's own collections.
std::vector<TrialSettings> plain_settings() {
  return {{.collecting = Collecting::always},
          {.collecting = Collecting::young},
          {},
          {.each = Aim::Kind::collection},
          {.each = Aim::Kind::refusal}};
}

Check check_of(const std::string& file, const Examination& result, const RuntimeCommand& command) {
  if (result.sighting) return {file, Verdict::finding};
  if (result.timed_out)
    return {file, Verdict::vacuous, "it was stopped: it ran past --timeout, or filled its scratch folder",
            true};
  if (result.consults > 0 || command.takes_ceiling()) return {file, Verdict::clean, result.ending};
  return {file, Verdict::vacuous,
          "the runtime never consulted in it" + (result.ending.empty() ? "" : " (" + result.ending + ")"),
          true};
}

std::vector<TrialSettings> settings_for(const std::string& script, const std::string& file) {
  if (const std::optional<SettingsLine> line = settings_line_in(script)) {
    try {
      return {TrialSettings::parse(line->text)};
    } catch (const std::invalid_argument& error) {
      throw UsageError(fmt::format("{}:{}: {}", file, line->number, error.what()));
    }
  }
  std::vector<TrialSettings> all = plain_settings();
  for (TrialSettings& settings : all)
    settings.must_pass = settings.collecting != Collecting::never || settings.each == Aim::Kind::collection;
  return all;
}

bool states(const std::string& script, const std::string& settings) try {
  const std::optional<SettingsLine> line = settings_line_in(script);
  return line && TrialSettings::parse(line->text).text() == settings;
} catch (const std::invalid_argument&) {
  return false;
}

}  // namespace

Replay ScriptReplays::replay(const std::string& file, std::optional<TrialSettings> settings) try {
  if (!std::filesystem::is_regular_file(file)) throw UsageError(file + ": there is no such script");
  const std::string script = read_file(file);
  return replay_text(script, file, settings ? std::vector{*settings} : settings_for(script, file));
} catch (const std::invalid_argument& error) {
  return {.check = {file, Verdict::bad_input, error.what()}};
}

Examination ScriptReplays::examine_afresh(const std::string& script, TrialOrder order, double patience) {
  order.seconds = seconds_;
  order.is_replay = true;
  if (order.settings.each != Aim::Kind::none && runner_.command().can_fork()) {
    // Forks are the quick way to the context that matters.
    order.start = Start::forked;
    Examination forked = examine_script(runner_, {script}, order, patience);
    if (!forked.sighting) return forked;
    order.start = Start::afresh;
    order.aimed_context = forked.sighting->trial.record.aimed_at;
    if (Examination aimed = examine_script(runner_, {script}, order); aimed.sighting) return aimed;
    order.aimed_context = 0;
  }
  return examine_script(runner_, {script}, order, patience);
}

Replay ScriptReplays::replay_text(const std::string& script, const std::string& file,
                                  const std::vector<TrialSettings>& choices) {
  // A runtime would take such a name for a flag.
  const std::string path = file.starts_with('-') ? "./" + file : file;
  Replay replay{.order = {.file = file}};
  std::string own_failure;
  for (const TrialSettings& settings : choices) {
    const Examination result =
        examine_afresh(script, {.settings = settings, .file = path},
                       choices.size() > 1 ? patience_with_a_guess : patience_with_settings);
    add_counts(
        replay.counts,
        {{"consults", result.consults}, {"collections", result.collections}, {"refusals", result.refusals}});
    replay.check = check_of(file, result, runner_.command());
    if (result.untried_from != 0 && choices.size() == 1) {
      const std::string why = fmt::format("its time ran out after {} runs, and later consults were not tried",
                                          result.untried_from - 1);
      replay.check = {file, Verdict::vacuous, why, true};
    }
    if (replay.check.verdict == Verdict::vacuous) break;
    if (settings.text() == TrialSettings().text()) own_failure = result.ending;
    if (!result.sighting) continue;
    replay.order.inject = settings.text();
    Finding& finding = replay.finding.emplace(finding_of(*result.sighting, {script}, runner_, builder_));
    finding.scenario = script;
    finding.file = result.sighting->trial.run->session().trial.script.view();
    replay.check.detail = finding.signature;
    if (!file.empty()) relocate(replay, file);
    break;
  }
  // With no settings, nothing marks the end of the set-up, and its consults would pass for the script's.
  if (choices.size() > 1 && replay.check.verdict == Verdict::clean && !own_failure.empty())
    replay.check = {file, Verdict::vacuous, "it fails with nothing injected (" + own_failure + ")", true};
  return replay;
}

TrialSettings ScriptReplays::plainest_settings(const std::string& script, const TrialSettings& original,
                                               FindingKind kind) {
  std::vector<TrialSettings> choices =
      runner_.command().consults ? plain_settings() : std::vector<TrialSettings>(1);
  choices.push_back({.collecting = Collecting::always, .each = Aim::Kind::refusal});
  if (original.bytes != 0) choices.push_back({.bytes = original.bytes});
  // Only a ceiling can refuse without cause, and a hang is slow to show.
  if (kind == FindingKind::unjustified_refusal || kind == FindingKind::hang) choices.clear();
  if (!original.refuses_at_random())
    std::erase_if(choices, [](const TrialSettings& settings) { return settings.each == Aim::Kind::refusal; });
  choices.push_back(original);
  choices.back().guards = true;
  for (const TrialSettings& settings : choices) {
    const auto sighting = examine_afresh(script, {.settings = settings}, patience_with_a_guess).sighting;
    // With guards, a crash or a wrong value may turn out to be a stale use.
    if (sighting && (sighting->kind == kind || sighting->kind == FindingKind::swept_in_flight))
      return settings;
  }
  return original;
}

Replay ScriptReplays::replay_under(const std::string& script, const TrialSettings& settings) {
  return replay_text(with_settings(script, settings), "", {settings});
}

void ScriptReplays::relocate(Replay& replay, const std::string& file) {
  Finding& finding = replay.finding.value();
  for (Moment& moment : finding.moments) {
    // Each search for a holder has a copy of its own.
    const bool is_a_copy = moment.script.starts_with(stress::scratch_folder().native()) &&
                           std::filesystem::path(moment.script).stem() == "program";
    if (moment.script == finding.file || is_a_copy) moment.script = file;
  }
  replay.order.file = replay.check.name = finding.file = file;
  finding.reproduce = command_for(replay);
}

std::string ScriptReplays::command_for(const Replay& replay) const {
  const std::string& file = replay.order.file;
  const RuntimeCommand& command = runner_.command();
  std::vector<std::string> words;
  for (const std::string& name : stress::known_settings()) {
    if (const char* value = std::getenv(name.c_str())) words.push_back(name + '=' + value);
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  // The flag parser reads meaning into these two.
  words.insert(words.end(), {own_command(), "repro", file.find_first_of("-[") == 0 ? "./" + file : file});
  if (!states(replay.finding.value().scenario, replay.order.inject))
    words.insert(words.end(), {"--settings", replay.order.inject});
  if (seconds_ > default_replay_seconds)
    words.insert(words.end(), {"--timeout", fmt::format("{:.0f}s", seconds_)});
  if (!command.is_confined) words.emplace_back("--no-sandbox");
  std::string line = shell_command(words) + " --";
  const stress::Secrets secrets({});
  for (const std::string& word : command.words)
    line += ' ' + (secrets.allow_argument(word) ? secrets.quoted(word) : "...");
  return line;
}

}  // namespace coalmine
