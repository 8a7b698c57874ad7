#include <memory>

#include "cli/command.h"
#include "stress/driver/verification.h"

coalmine::Command coalmine::stress_command() {
  using namespace stress;
  const auto options = std::make_shared<StressOptions>();
  return {
      .name = "stress",
      .summary = "Run another runtime's program under injected collections",
      .examples = R"(  coalmine stress -- lua5.4 test.lua
  coalmine stress --keep-going -- make test
  coalmine stress --refuse --only mymodule -- busted
  coalmine stress --replay TOKEN --gdb -- ./runtime script)",
      .options = {{"COMMAND", &options->command, "The program and its arguments, after --", true},
                  {"--schedule NAME", &options->schedule, "Where to collect: novel, every or random:SEED"},
                  {"--guard-all", &options->guard_all, "Guard every block, not a sample; much slower"},
                  {"--timeout", &options->timeout, "The longest that one run may take"},
                  {"--out DIR", &options->out, "Where findings, and the input that they need, are saved"},
                  {"--keep-going", &options->keep_going, "Run on past each bug, to find the rest"},
                  {"--suppressions FILE", &options->suppressions,
                   "Signatures of known bugs to run on past, one a line"},
                  {"--refuse", &options->refuse, "Also refuse memory at each context in turn"},
                  {"--only MODULE", &options->only, "Test only this library, and trust the rest"},
                  {"--replay TOKEN", &options->replay, "Repeat one finding"},
                  {"--gdb", &options->gdb, "Open gdb at the finding's collection"}},
      .run = std::function<Report()>([options] { return verify(*options, print_finding); }),
      .runs_user_program = true,
  };
}
