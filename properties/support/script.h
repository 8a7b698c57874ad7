// A scenario on a runtime of its own, with no harness: what it prints and what it warns of are kept.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "canaries/canary.h"

#include "engine/vm/executor.h"

namespace coalmine {

inline constexpr std::size_t KiB = 1 << 10;
inline constexpr std::size_t MiB = 1 << 20;
inline constexpr std::array executors{ExecutorKind::tree, ExecutorKind::bytecode};

inline const StandardFunctions language;

// The text is a scenario without its first line.
inline Scenario scenario_of(const std::string& text) { return read_scenario("coalmine 1\n" + text); }

struct RecordingHost : HostLoop {
  void warn(std::string_view message) override { warnings.emplace_back(message); }
  std::vector<std::string> warnings;
};

struct ScriptOptions {
  const FunctionTable* functions = &language;
  Seam* seam = nullptr;
  ThreadStacks* thread = nullptr;
  bool husks_throw = false;
};

class Script {
 public:
  explicit Script(const std::string& text, const ScriptOptions& options = {})
      : scenario(scenario_of(text)),
        program(scenario.body, *options.functions),
        runtime(program, runtime_options(options)) {}

  Outcome run(ExecutorKind kind = ExecutorKind::bytecode) { return runtime.run(kind); }
  std::int64_t integer(std::string_view global) const { return runtime.global(global).as_integer(); }
  Heap& heap() { return runtime.heap(); }

  std::string output;  // the printed lines, with a space between them
  RecordingHost host;
  Scenario scenario;
  Program program;
  Runtime runtime;

 private:
  RuntimeOptions runtime_options(const ScriptOptions& given) {
    RuntimeOptions options = options_for(scenario.header);
    options.heap.seam = given.seam;
    options.heap.finalizers.host = &host;
    options.heap.finalizers.husks_throw = given.husks_throw;
    options.thread = given.thread;
    options.output = [this](std::string_view line) { (output += output.empty() ? "" : " ") += line; };
    return options;
  }
};

// What the scenario prints, then how it ended unless it completed. Both executors must agree.
inline std::string transcript(const std::string& text, const ScriptOptions& options = {}) {
  std::vector<std::string> transcripts;
  for (const ExecutorKind kind : executors) {
    Script script(text, options);
    const Outcome outcome = script.run(kind);
    if (outcome.ending == Ending::refusal) {
      script.runtime.print("[" + outcome.message.substr(0, outcome.message.find(':')) + "]");
    } else if (outcome.ending != Ending::completes) {
      script.runtime.print("[" + outcome.message + "]");
    }
    transcripts.push_back(script.output);
  }
  EXPECT_EQ(transcripts[0], transcripts[1]) << "the executors disagree on:\n" << text;
  return transcripts[0];
}

}  // namespace coalmine
