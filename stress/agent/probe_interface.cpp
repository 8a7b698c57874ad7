// <coalmine/probe.h>, as it is under stress: an adapter that gives each thread a heap, and offers one kind of
// collection, priced by the blocks and slots that are live.
#include <coalmine/probe.h>
#include <pthread.h>

#include <utility>

#include "stress/agent/agent.h"
#include "stress/agent/module_mallocs.h"
#include "stress/agent/trials/fork_server.h"
#include "stress/api/entry_points.h"

namespace coalmine::stress {

const coalmine_agent* adapter_interface(unsigned version);

namespace {

using Turn = Agent::Turn;

std::int64_t live = 0;

[[gnu::tls_model("initial-exec")]] thread_local AttachedHeap* threads_own = nullptr;

[[gnu::noinline]] void attach_thread() {
  static const pthread_key_t until_exit = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void*) { Turn(nullptr)->detach(std::exchange(threads_own, nullptr)); });
    return key;
  }();
  threads_own = this_threads_heap = Turn()->attach({});
  pthread_setspecific(until_exit, threads_own);
}

AttachedHeap* own_heap() {
  if (threads_own == nullptr) attach_thread();
  return threads_own;
}

// Otherwise every allocation would seem to come from one place.
void check_unwinding(const Turn& agent, const Caller& caller) {
  int depth = 0;
  agent->unwinder.walk(caller, [&](const CallSite&, std::uintptr_t) { return ++depth < 2; });
  if (depth < 2)
    agent->process->note_broken(
        "the contexts", "the runtime's stack cannot be walked: build it with -fasynchronous-unwind-tables");
}

coalmine_site site_of(const Turn& agent, const Caller& caller) {
  coalmine_site site{caller};
  agent->identify(*this_threads_heap, site);
  return site;
}

// Most births are made by a function that has just consulted.
coalmine_site birthplace_of(const Turn& agent, const Caller& caller) {
  coalmine_site& consulted = this_threads_heap->consulted;
  StackContext* context = consulted.context != nullptr ? agent->contexts.within(consulted, caller) : nullptr;
  if (context == nullptr) return site_of(agent, caller);
  return {caller, context, std::exchange(consulted, {}).under_test};
}

void count_death() { live = std::max<std::int64_t>(live - 1, 0); }

// A thread that has never collected may be meant to stay paused.
[[gnu::noinline]] int proceed_in_pause(AttachedHeap& heap) {
  if (heap.point.context != 0) {
    ++heap.consults_in_pause;
    ++Turn(&heap)->process->consults_in_open_pause;
  }
  return COALMINE_PROCEED;
}

int consult(const Caller* caller, std::size_t bytes, unsigned abilities) {
  constexpr std::int64_t price_of_roots = 50;
  AttachedHeap* heap = own_heap();
  if (heap->pauses > 0) return proceed_in_pause(*heap);
  const Turn agent(heap);
  if (heap->collections_open > 0) {
    ++agent->process->consults_in_open_collection;
    return COALMINE_PROCEED;
  }
  if (agent->process->wired == 0) {
    const Module* runtime = agent->modules.containing(caller->pc);
    agent->process->wired = runtime != nullptr ? runtime->index + 1 : 0;
    if (runtime != nullptr) check_unwinding(agent, *caller);
  }
  const coalmine_request request{
      bytes, {.full = price_of_roots + live}, (abilities & COALMINE_CAN_REFUSE) != 0};
  bool has_new_caller = false;
  heap->consulted = {*caller};
  agent->identify(*heap, heap->consulted, 0, &has_new_caller);
  if (has_new_caller && heap->consulted.under_test != 0) agent->injector.policy.alert();
  switch (agent->consult(*heap, heap->consulted, request)) {
    case COALMINE_INJECT_NOTHING: return COALMINE_PROCEED;
    case COALMINE_INJECT_REFUSAL: return COALMINE_REFUSE;
    default: return COALMINE_COLLECT;
  }
}

void collecting(const Caller* caller) { Turn(own_heap())->collecting(*own_heap(), *caller); }

void collected() {
  const Turn agent(own_heap());
  agent->collected(*this_threads_heap, COALMINE_CALLER(), true);
  if (this_threads_heap->collections_open == 0) agent->process->consults_in_open_collection = 0;
}

void* allocate(const Caller* caller, std::size_t size, int zeroed) {
  const Turn agent(own_heap());
  ++live;
  return agent->blocks.allocate(birthplace_of(agent, *caller), size,
                                zeroed != 0 ? Contents::zeroes : Contents::junk);
}

void release(const Caller* caller, void* block) {
  if (block == nullptr) return;
  const Turn agent(own_heap());
  count_death();
  if (this_threads_heap->collections_open > 0) agent->process->freed_in_collection = true;
  block = agent->holders.unaliased(block);
  agent->blocks.release(*caller, block, agent->blocks.size_of(block));
}

void* reallocate(const Caller* caller, void* block, std::size_t size) {
  if (block == nullptr) return allocate(caller, size, 0);
  if (size == 0) {
    release(caller, block);
    return nullptr;
  }
  const Turn agent(own_heap());
  ++agent->process->resizes;
  block = agent->holders.unaliased(block);
  return agent->blocks.resize(site_of(agent, *caller), block, agent->blocks.size_of(block), size);
}

void ready() {
  Turn()->ready();
  serve_forks_when_ready();
}

void pause(int change) {
  AttachedHeap& heap = *own_heap();
  heap.pauses = std::max(heap.pauses + change, 0);
  if (heap.pauses > 0 || heap.consults_in_pause == 0) return;
  const Turn agent(&heap);
  // A forked child counts from nothing.
  std::uint64_t& open = agent->process->consults_in_open_pause;
  open -= std::min(open, std::exchange(heap.consults_in_pause, 0));
}

void born(const Caller* caller, void* slot, std::size_t size) {
  const Turn agent(own_heap());
  ++live;
  agent->slots.born(birthplace_of(agent, *caller), slot, size);
}

void born_unset(const Caller* caller, void* slot, std::size_t size) {
  const Turn agent(own_heap());
  born(caller, slot, size);
  agent->slots.fill(slot, size);
}

int swept(const Caller* caller, void* slot, std::size_t size) {
  const Turn agent(own_heap());
  agent->process->freed_in_collection = true;  // a lazy sweeper's too
  if (!agent->slots.swept(*caller, slot, size)) return 0;
  count_death();
  return 1;
}

}  // namespace
}  // namespace coalmine::stress

extern "C" [[gnu::visibility("default")]] const coalmine_entry_points* coalmine_entry_points_1() {
  using namespace coalmine::stress;
  static constexpr coalmine_entry_points entry_points{
      consult, collecting, collected,         allocate,  reallocate, release, ready, coalmine::stress::pause,
      born,    swept,      adapter_interface, born_unset};
  if (!Agent::join()) return nullptr;
  // A holder may be a structure that the runtime takes from plain malloc.
  if (Turn()->holders.is_searching()) {
    own_heap();
    follow_malloc();
  }
  return &entry_points;
}
