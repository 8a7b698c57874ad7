#include "queue.h"

#include "engine/vm/call.h"

namespace queues {

using namespace coalmine;

namespace {

const ConsultSite queue_site{"queue"};
const ConsultSite link_site{"queue-link"};
const RootSites<1> transfer_roots{"transfer", {"value"}};

Value transfer(Call& call) {
  auto& to = call.as<Queue>(1);
  const Value value = call.as<Queue>(0).dequeue();
  // Until its new link exists, nothing but this frame holds the value.
  const RootFrame roots(call.heap, transfer_roots, value);
  to.enqueue(call.heap, value);
  return {};
}

}  // namespace

void Queue::enqueue(Heap& heap, Value value) {
  Link& link = heap.make<Link>(link_site);
  link.value = value;
  Link* last = last_.get().as<Link>();
  (last != nullptr ? last->next : first_) = link;
  last_ = link;
}

Value Queue::dequeue() {
  const Link* link = first_.get().as<Link>();
  if (link == nullptr) return {};
  first_ = link->next;
  if (first_.get().is_nil()) last_ = Value();
  return link->value;
}

void add_queue_functions(FunctionTable& table) {
  table.add("queue() -> queue", "An empty queue.",
            [](Call& call) -> Value { return call.heap.make<Queue>(queue_site); });
  table.add("enqueue(queue, any) -> queue", "Adds a value at the back.", [](Call& call) {
    call.as<Queue>(0).enqueue(call.heap, call[1]);
    return call[0];
  });
  table.add("dequeue(queue) -> any", "Removes the value at the front, or gives nil.",
            [](Call& call) { return call.as<Queue>(0).dequeue(); });
  table.add("transfer(queue, queue) -> nil", "Dequeues from the first, and enqueues on the second.",
            transfer);
}

}  // namespace queues
