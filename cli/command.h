// How a subcommand declares itself. Only command_line.cpp sees the flag parser, whose header is slow to
// build.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/formats/formats.h"
#include "system/quantities.h"
#include "system/usage_error.h"

namespace coalmine {

struct Option {
  std::string name;  // "--time", "--out DIR" to name a text value, or "FILE" for a positional one
  std::variant<bool*, unsigned*, double*, std::string*, std::vector<std::string>*, ByteSize*, Duration*>
      value;
  std::string help;
  bool required = false;

  std::string bare_name() const { return name.substr(0, name.find(' ')); }
};

struct Command {
  std::string name;  // "repro", or "corpus merge"
  std::string summary;
  std::string examples;
  std::vector<Option> options;  // they point into state that `run` owns

  // A verifying command also takes the report flags, and its report is printed and written for it.
  std::variant<std::function<Report()>, std::function<Verdict()>> run;
  bool runs_user_program = false;  // then Coalmine's own messages go to standard error

  // Asked first. A verdict ends the command there, with no report, as after --list.
  std::function<std::optional<Verdict>()> instead;

  // Takes the words after `--`, unless a positional option that is required needs them.
  std::vector<std::string>* runtime_command = nullptr;
};

std::vector<Command> engine_commands();
Command stress_command();
Command ceiling_command();
Command report_command();

// Runs the command that the arguments name, and returns the exit code. Words after `--` reach the
// command's last positional option untouched.
int run_command_line(const std::vector<Command>& commands, std::vector<std::string> arguments);

// Prints a finding to standard error now, and leaves it out of the text that ends the command.
void print_finding(const Finding& finding);

// Runs a command whose options are filled in, and prints and writes its report. An exception becomes a
// message and a verdict. After Ctrl-C, the process ends by that signal once the command has cleaned up.
Verdict execute(const Command& command, const ReportPaths& paths);

}  // namespace coalmine
