// Embeds the plain engine, and runs a program that uses the queue.
#include <iostream>

#include "engine/builtins/builtins.h"
#include "engine/vm/runtime.h"
#include "queue.h"

constexpr auto source = R"(coalmine 1
waiting = enqueue(enqueue(queue(), "first"), "second")
served = queue()
transfer(waiting, served)
print(dequeue(served))
)";

int main() {
  coalmine::FunctionTable functions;
  coalmine::add_builtins(functions);
  queues::add_queue_functions(functions);

  const coalmine::Scenario scenario = coalmine::read_scenario(source);
  const coalmine::Program program(scenario.body, functions);
  coalmine::Runtime runtime(program, {.heap = {.ceiling = 1 << 20}});
  const coalmine::Outcome outcome = runtime.run(coalmine::ExecutorKind::bytecode);
  if (outcome.ending == coalmine::Ending::completes) return 0;
  std::cerr << outcome.message << '\n';
  return 1;
}
