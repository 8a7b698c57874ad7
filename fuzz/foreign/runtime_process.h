// One start of the user's command in the sandbox, with the session and the files that are its own.
#pragma once

#include <memory>
#include <optional>

#include "fuzz/foreign/runtime_command.h"
#include "stress/driver/runs/run.h"
#include "system/sandbox.h"

namespace coalmine {

class RuntimeProcess {
 public:
  explicit RuntimeProcess(const RuntimeCommand& command);

  const std::shared_ptr<stress::Run>& run() const { return run_; }
  stress::Session& session() const { return run_->session(); }

  // The program cannot write to this file. It does not exist until it is first written.
  const std::string& program_file() const { return program_file_; }
  void write_program(std::string_view text);

  struct Options {
    std::uint64_t ceiling = 0;  // as for RuntimeCommand::words_for
    bool serves = false;        // then it has a channel
    bool halves_stack = false;
  };
  // Throws std::invalid_argument if the command cannot be run.
  void start(const std::string& file, const Options& options);

  // As Child's, but the time also runs out if the program fills its scratch folder.
  const Exit& wait(double timeout);
  std::optional<std::string> receive(double timeout);
  void send(char word) { child_.value().send({&word, 1}); }

  // Moves what was printed since the last call into `exit`, and returns where in its file the output began.
  std::uint64_t take_output(Exit& exit);
  void empty_scratch() const;

 private:
  // A file that the child appends to.
  struct Stream {
    explicit Stream(const std::filesystem::path& path);
    std::string take();

    Descriptor file;
    std::uint64_t taken = 0;
  };

  std::map<std::string, std::string> environment() const;
  std::shared_ptr<Sandbox> make_sandbox(bool serves) const;
  bool may_go_on(const Stopwatch& clock, double timeout) const;

  const RuntimeCommand& command_;
  std::shared_ptr<stress::Run> run_;
  std::string program_file_;
  std::filesystem::path scratch_;
  Descriptor program_;
  Stream output_, errors_;
  std::optional<Child> child_;
};

}  // namespace coalmine
