#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace coalmine;
  // In the order in which --help lists them.
  std::vector<Command> commands = engine_commands();
  commands.insert(commands.end(), {stress_command(), ceiling_command(), report_command()});
  return run_command_line(commands, {argv + 1, argv + argc});
}
