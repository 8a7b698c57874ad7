#include "stress/driver/reproduction.h"

#include <fmt/core.h>

#include <cmath>

#include "stress/driver/runs/confinement.h"
#include "stress/driver/runs/environment.h"
#include "stress/driver/secrets.h"
#include "stress/driver/token.h"
#include "system/installation.h"

namespace coalmine::stress {
namespace {

namespace fs = std::filesystem;

// A variable that cannot be printed gets this value. Left unset, it could lead the process to the user's own
// database or account.
constexpr auto withheld = "withheld";

Token token_of(const Bug& bug, const std::string& schedule) {
  const bool is_refusal = bug.run.is_refusal();
  return {is_refusal ? "refuse" : schedule, context_name(bug.sweep.point.context),
          is_refusal ? 1 : bug.sweep.point.hit, bug_code(bug.finding.signature)};
}

class Reproduction {
 public:
  Reproduction(Bug& bug, const std::string& schedule, const CommandRunner& runner)
      : bug_(bug),
        finding_(bug.finding),
        runner_(runner),
        options_(runner.options()),
        token_(token_of(bug, schedule)),
        secrets_(bug.run.alone ? bug.run.alone->settings : Settings{}),
        stem_(fs::absolute(options_.out) / fmt::format("{}-{}", name_of(finding_.kind), token_.bug)),
        saves_(!finding_.known && options_.replay.empty()) {}

  void make() {
    if (std::getenv(rehearsal_variable) != nullptr) return;  // or each rehearsal would start another
    if (!bug_.run.alone || !replay_alone(*bug_.run.alone)) replay_whole();
    if (saves_) save(".txt", describe(finding_, false));
  }

 private:
  bool replay_alone(Invocation process) {
    const auto is_allowed = [&](const std::string& word) { return secrets_.allow_argument(word); };
    if (!std::ranges::all_of(process.command, is_allowed)) return false;
    std::string names;
    for (auto& [name, value] : process.settings) {
      if (!value || secrets_.allow_setting(name, *value)) continue;
      value = withheld;
      names += (names.empty() ? "" : ", ") + name;
    }
    const std::string command = command_for(process) + " < ";
    // What a runner pipes in is often meant for another process, so it is saved only if it is needed.
    const bool works =
        try_out(command +
                secrets_.quoted(process.input_file.empty() ? "/dev/null" : process.input_file.native())) ||
        (save_input(process.input) && try_out(command + secrets_.quoted(stem_ + ".input")));
    if (works && !names.empty())
      finding_.notes.push_back("the replay does without what may be secret: the value of " + names);
    return works;
  }

  void replay_whole() {
    finding_.reproduce = command_for({options_.command, fs::current_path()});
    std::error_code absent;
    if (saves_) fs::remove(stem_ + ".input", absent);
    if (save_input(runner_.input().contents()))
      finding_.reproduce += " < " + secrets_.quoted(stem_ + ".input");
    if (!bug_.run.alone && is_whole_run(bug_.run, bug_.process)) return;
    const char* cause =
        bug_.run.alone  ? "no command that is safe to print was seen to repeat the process by itself"
        : can_confine() ? "the process was not seen to fail by itself, with your files read-only"
                        : "without Landlock (Linux 5.13), one process cannot safely be run by itself";
    finding_.notes.push_back(fmt::format("the replay runs the whole command: {}", cause));
  }

  std::string command_for(Invocation process) const {
    for (const std::string& name : known_settings()) {
      if (const char* value = std::getenv(name.c_str())) process.settings.try_emplace(name, value);
    }
    std::vector<std::string> words = unsetting_options(process.settings);
    if (!process.settings.empty()) words.insert(words.begin(), "env");
    std::string line = "cd " + secrets_.quoted(process.directory.native()) + " &&" +
                       (words.empty() ? "" : ' ' + shell_command(words));
    for (const auto& [name, value] : process.settings) {
      if (value) line += fmt::format(" {}={}", shell_command({name}), secrets_.quoted(*value));
    }

    words = {own_executable(), "stress", "--replay", token_.text()};
    if (options_.guard_all) words.emplace_back("--guard-all");
    if (!options_.only.empty()) words.insert(words.end(), {"--only", options_.only});
    // A hang has lasted long enough when it has lasted as long as it did here.
    const double timeout =
        finding_.kind == FindingKind::hang ? bug_.run.exit.seconds : options_.timeout.seconds;
    if (timeout != StressOptions().timeout.seconds)
      words.insert(words.end(), {"--timeout", fmt::format("{:g}s", std::ceil(timeout * 10) / 10)});
    line += ' ' + shell_command(words) + " --";
    for (const std::string& word : process.command) line += ' ' + secrets_.quoted(word);
    return line;
  }

  // Takes the command as the finding's if running it gives the finding.
  bool try_out(const std::string& command) {
    const bool needs_bash = command.find("$'") != std::string::npos;
    auto environment = settings_for_confinement(*bug_.run.alone);
    environment[rehearsal_variable] = context_name(bug_.birth.context);
    std::optional<Child> shell;
    try {
      start_confined(*bug_.run.alone, {}, [&] {
        shell.emplace(Launch{.command = {needs_bash ? "bash" : "sh", "-c", command},
                             .environment = environment,
                             .output = Stream::discard});
      });
    } catch (const std::invalid_argument&) {
      return false;
    }
    // A replay makes several runs, and many if it has to search for a cause.
    const Exit& exit =
        wait_for(*shell, options_.search_limits.seconds + time_to_repeat(bug_.run.exit.seconds));
    const auto says = [&](const std::string& line) {
      return exit.errors.find(line + '\n') != std::string::npos;
    };
    const bool works = says(rehearsal_variable) || says("signature: " + printable(finding_.signature));
    if (works) finding_.reproduce = command;
    return works;
  }

  bool save_input(const std::string& input) {
    if (!saves_ || input.empty()) return false;
    if (!secrets_.are_in(input)) return save(".input", input);
    finding_.notes.emplace_back(
        "the input is not saved, since it holds the value of an environment variable");
    return false;
  }

  bool save(const char* extension, const std::string& contents) try {
    write_file(stem_ + extension, contents);
    return true;
  } catch (const std::system_error& error) {
    finding_.notes.push_back(fmt::format("not saved: {}", error.what()));
    return false;
  }

  const Bug& bug_;
  Finding& finding_;
  const CommandRunner& runner_;
  const StressOptions& options_;
  const Token token_;
  const Secrets secrets_;
  const std::string stem_;
  const bool saves_;
};

}  // namespace

void make_reproducible(Bug& bug, const std::string& schedule, const CommandRunner& runner) {
  Reproduction(bug, schedule, runner).make();
}

}  // namespace coalmine::stress
