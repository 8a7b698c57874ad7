#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace coalmine {

// Runs the command that the arguments name, and returns the exit code. Words after `--` reach the
// command's last positional option untouched.
int run_command_line(const std::vector<Command>& commands, std::vector<std::string> arguments);

}  // namespace coalmine
