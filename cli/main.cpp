#include "cli/ceiling/ceiling_command.h"
#include "cli/command_line.h"
#include "cli/reports/report_command.h"
#include "cli/stress/stress_command.h"

int main(int argc, char** argv) {
  using namespace coalmine;
  // In the order in which --help lists them.
  const std::vector<Command> commands{
      stress_command(),
      ceiling_command(),
      report_command(),
  };
  return run_command_line(commands, {argv + 1, argv + argc});
}
