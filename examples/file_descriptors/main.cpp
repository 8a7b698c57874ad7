// Opens a file far more often than a process may have files open, and never closes it.
#include <cstdio>

#include "engine/builtins/builtins.h"
#include "engine/vm/runtime.h"
#include "examples/file_descriptors/files.h"

constexpr std::string_view script = R"(coalmine 1
ceiling 16MiB
total = 0
repeat(100000, total = add(total, size(read(open("/dev/zero"), 10))))
print(total)
)";

int main() {
  using namespace coalmine;
  FunctionTable functions;
  add_builtins(functions);
  add_file_functions(functions);

  const Scenario scenario = read_scenario(script);
  const Program program(scenario.body, functions);
  Runtime runtime(program, options_for(scenario.header));
  const Outcome outcome = runtime.run(ExecutorKind::bytecode);
  if (outcome.ending == Ending::completes) return 0;
  std::fprintf(stderr, "line %d: %s\n", outcome.line, outcome.message.c_str());
  return 1;
}
