// Runs one scenario on the bytecode executor, with nothing else linked in.
#include <fstream>
#include <sstream>

#include "engine/builtins/builtins.h"
#include "engine/vm/runtime.h"

int main(int, char** arguments) {
  using namespace coalmine;
  std::ostringstream text;
  text << std::ifstream(arguments[1]).rdbuf();
  FunctionTable functions;
  add_builtins(functions);
  const Scenario scenario = read_scenario(text.str());
  const Program program(scenario.body, functions);
  return Runtime(program, options_for(scenario.header)).run(ExecutorKind::bytecode).ending ==
                 Ending::completes
             ? 0
             : 1;
}
