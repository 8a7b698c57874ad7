// Makes programs for other people's runtimes. It runs nothing itself.
//
// An *input* is what a corpus holds: text that only its source understands, and that names no command. A
// *script* is an input spelled in the runtime's own language.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace coalmine {

struct ForeignScript {
  std::string text;
  std::vector<int> canary_lines;  // where a fresh canary is in flight. Lines count from 1.
};

// Whether a smaller script still shows what the larger one did. To stop a search, say no from then on.
using ScriptTest = std::function<bool(const std::string& script)>;

class ProgramSource {
 public:
  virtual ~ProgramSource() = default;

  // Any bytes will do as an input: what the source cannot read is replaced by a fresh one.
  virtual std::string fresh(std::uint64_t seed) = 0;
  virtual std::string mutate(std::string_view input, std::uint64_t seed) = 0;
  virtual std::string cross(std::string_view input, std::string_view other, std::uint64_t seed) = 0;

  // A script that catches its errors and prints marks. `settings` go in a comment, between the set-up and the
  // first statement, if the language is known. An input that is empty or cannot be read gives no statements.
  virtual ForeignScript spell(std::string_view input, std::string_view settings) const = 0;

  // The smallest script that passes the test, of those that the input leads to. Marks and whatever else the
  // test does not need are gone.
  virtual std::string shrink(std::string_view input, std::string_view settings,
                             const ScriptTest& keeps) const = 0;

  virtual std::string extension() const = 0;  // of a script's file, with its dot
  // Those of the modules, or of the language's library if there is no module.
  virtual std::vector<std::string> functions() const = 0;
};

struct ScriptRun {
  std::string printed;  // on either stream
  double seconds = 0;   // of processor time
};

struct SourceOptions {
  std::string language;  // a name or a file. If empty and there are modules, `program` says which.
  std::string program;   // the runtime's
  std::vector<std::string> modules;
  std::vector<std::filesystem::path> corpus;  // the user's tests: files and folders
  // What is learnt of the modules is kept in this file, and not learnt again while it is there.
  std::filesystem::path survey_file;
  double survey_seconds = 10;  // of processor time, at most
  // Runs a script in the sandbox with nothing injected.
  std::function<ScriptRun(const std::string& script)> run;
};

// Throws UsageError.
std::unique_ptr<ProgramSource> make_program_source(const SourceOptions& options);

}  // namespace coalmine
