#include <memory>

#include "cli/command.h"
#include "cli/flag_values.h"
#include "stress/ceiling/check_ceilings.h"

namespace coalmine {

Command ceiling_command() {
  const auto state = std::make_shared<CeilingOptions>();
  const auto idle_size = std::make_shared<std::string>();  // text, because 0 is a size that can be given
  return {
      .name = "ceiling",
      .summary = "Sweep any program's own memory-limit flag",
      .examples =
          "  coalmine ceiling --from 1MiB --to 64MiB -- ./interpreter --memory-limit {bytes} work.js\n"
          "  coalmine ceiling --from 16MiB --idle 'node -e 0' --abort-refuses -- \\\n"
          "      node --max-old-space-size={mib} work.js",
      .options =
          {
              {"CMD", &state->command, "The command, with {bytes}, {kib} or {mib} for the ceiling", true},
              {"--from", &state->from, "The lowest ceiling"},
              {"--to", &state->to, "The highest ceiling"},
              {"--idle CMD", &state->idle_command, "A shell command that starts the program with no work"},
              {"--idle-size SIZE", idle_size.get(), "The program's resident size with no work"},
              {"--tolerance", &state->tolerance, "How many times its ceiling it may grow above that"},
              {"--noise", &state->noise, "An excess over the ceiling that is always allowed"},
              {"--timeout", &state->timeout, "A longer run is a hang"},
              {"--abort-refuses", &state->abort_refuses, "Take SIGABRT as a refusal, not a crash"},
              {"--steps", &state->plan.steps, "Ceilings spread over the whole range"},
              {"--dense", &state->plan.dense, "Ceilings just under the lowest that completes"},
              {"--runs", &state->plan.runs, "The most runs in all"},
          },
      .run =
          [state, idle_size] {
            if (!idle_size->empty()) state->idle_size = parse_size(*idle_size);
            return check_ceilings(*state);
          },
      .runs_user_program = true};
}

}  // namespace coalmine
