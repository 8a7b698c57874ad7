#include "cli/command_line.h"

int main(int argc, char** argv) {
  using namespace coalmine;
  // In the order in which --help lists them.
  const std::vector<Command> commands{
      //
  };
  return run_command_line(commands, {argv + 1, argv + argc});
}
