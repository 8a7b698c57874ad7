// The user's command, and what experiments have shown of it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace coalmine {

struct RuntimeCommand {
  std::vector<std::string> words;
  bool is_confined = true;
  std::string directory;  // the user's

  std::string extension;  // of a program's file
  std::string set_up;     // a program with no statements

  bool starts_processes = false;  // as a wrapper does
  bool is_sanitized = false;
  bool consults = false;
  bool calls_ready = false;
  double start_seconds = 0;

  // How it can be forked after start-up, if at all.
  std::string loop;
  bool forks_when_ready = false;

  bool takes_ceiling() const;  // through {bytes}, {kib} or {mib}
  bool can_fork() const { return !loop.empty() || forks_when_ready; }
  std::string program_name() const;

  // To run this file under this ceiling, or under a far one if that is 0.
  std::vector<std::string> words_for(const std::string& file, std::uint64_t ceiling) const;
};

// Proves the sandbox, and runs the command on an empty file. Throws UsageError.
RuntimeCommand learn_command(std::vector<std::string> words, bool is_confined, std::string extension);

// The same again, for programs that begin in this way. Gives the end of what the set-up printed, if it
// failed.
std::string learn_set_up(RuntimeCommand& command, std::string extension, std::string set_up);

// The least that the command's own flag can be given for the set-up to run.
std::uint64_t lowest_ceiling_of(const RuntimeCommand& command);

}  // namespace coalmine
