// Runs each argument as a scenario, in a call of its own to `run_job`, for Callgrind to count.
#include <cstdio>

#include "canaries/canary.h"
#include "engine/vm/runtime.h"

using namespace coalmine;

extern "C" [[gnu::noinline]] bool run_job(const Program& program) {
  const Outcome outcome = Runtime(program).run(ExecutorKind::bytecode);
  std::fputs(outcome.message.c_str(), stderr);
  return outcome.ending == Ending::completes;
}

int main(int count, char** arguments) {
  const StandardFunctions functions;
  for (const char* text : std::span(arguments, count).subspan(1)) {
    if (!run_job(Program(read_scenario(text).body, functions))) return 1;
  }
}
