#include "cli/audit/audit_command.h"
#include "cli/campaign/fuzz_command.h"
#include "cli/ceiling/ceiling_command.h"
#include "cli/command_line.h"
#include "cli/corpus/corpus_commands.h"
#include "cli/corpus/coverage_command.h"
#include "cli/exec/exec_command.h"
#include "cli/replay/minimize_command.h"
#include "cli/replay/repro_command.h"
#include "cli/replay/selftest_command.h"
#include "cli/reports/report_command.h"
#include "cli/stress/stress_command.h"

int main(int argc, char** argv) {
  using namespace coalmine;
  // In the order in which --help lists them.
  const std::vector<Command> commands{
      repro_command(),    fuzz_command(),         minimize_command(),     selftest_command(),
      audit_command(),    corpus_merge_command(), corpus_prune_command(), corpus_promote_command(),
      coverage_command(), exec_command(),         functions_command(),    stress_command(),
      ceiling_command(),  report_command(),
  };
  return run_command_line(commands, {argv + 1, argv + argc});
}
