// Prints how the scenario in its argument ends on the plain engine, which cannot share a program with the
// checked one.
#include <cstdio>

#include "canaries/canary.h"

#include "engine/vm/runtime.h"

int main(int, char** arguments) {
  using namespace coalmine;
  const StandardFunctions functions;
  const Scenario scenario = read_scenario(arguments[1]);
  const Program program(scenario.body, functions);
  RuntimeOptions options = options_for(scenario.header);
  options.output = [](std::string_view) {};
  std::fputs(Runtime(program, options).run(ExecutorKind::bytecode).message.c_str(), stdout);
}
