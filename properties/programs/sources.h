// Makes programs without a campaign, and runs them in the sandbox.
#pragma once

#include "fuzz/foreign/trial_runner.h"
#include "fuzz/programs/marks.h"
#include "properties/foreign/runtimes.h"
#include "system/text.h"

namespace coalmine {

class Sources : public OnRuntimes {
 protected:
  void use(const Words& runtime) { runner_.emplace(learn_command(runtime, true, "")); }

  static Words lua_with_pitfalls(const std::string& twin, const std::string& only = "") {
    Words words{"env", "LUA_CPATH=" + built("tests/pitfalls/" + twin) + "/?.so;;", "lua5.4"};
    if (!only.empty()) words.insert(words.begin() + 1, "PITFALL=" + only);
    return words;
  }

  TrialResult trial(const std::string& script) {
    return runner_.value().run({script}, {{.guards = false}, Start::afresh, 20});
  }
  Exit run(const std::string& script) { return trial(script).exit; }

  std::unique_ptr<ProgramSource> source_of(SourceOptions options) {
    options.survey_file = folder / "survey";
    options.survey_seconds = 200;
    options.run = [this](const std::string& script) {
      const TrialResult result = trial(script);
      return ScriptRun{result.exit.output + result.exit.errors, result.seconds};
    };
    return make_program_source(options);
  }

  static std::string input(const std::string& trees) { return "coalmine 1\n" + trees + '\n'; }

 private:
  std::optional<TrialRunner> runner_;
};

// The message of the error for bad input.
inline std::string complaint_of(const std::function<void()>& act) try {
  act();
  return "no error";
} catch (const std::invalid_argument& error) {
  return error.what();
}

}  // namespace coalmine
