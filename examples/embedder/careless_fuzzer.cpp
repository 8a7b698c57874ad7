// The queue's functions, and one more with a deliberate bug. `transfer` in queue.cpp is its correction.
#include "engine/vm/call.h"
#include "fuzz/embedder.h"
#include "queue.h"

namespace {

// Between the two queues nothing holds the value, and `enqueue` allocates. This passes every test in which
// that one allocation happens not to collect.
coalmine::Value careless_transfer(coalmine::Call& call) {
  auto& to = call.as<queues::Queue>(1);
  to.enqueue(call.heap, call.as<queues::Queue>(0).dequeue());
  return {};
}

}  // namespace

void coalmine_add_functions(coalmine::FunctionTable& table) {
  queues::add_queue_functions(table);
  table.add("careless_transfer(queue, queue) -> nil", "As transfer, without its root.", careless_transfer);
}
