#include "stress/agent/agent.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <new>
#include <utility>

#include "stress/agent/debugger.h"
#include "stress/agent/detectors/leak_check.h"
#include "stress/agent/session_file.h"
#include "stress/agent/signals.h"

namespace coalmine::stress {
namespace {

// A collection that is not announced runs at the runtime's next checkpoint, never many allocations away.
constexpr std::uint64_t consults_to_checkpoint = 8;

// Reading a stack's words is slow, so only the first collections at a context or a place do it.
constexpr std::uint64_t hits_searched = 2;

// So is finding the native function that is running. By this many, a context's functions have all had one.
constexpr std::uint64_t injections_attributed = 256;

void read_own_command(FixedText<400>& command) {
  std::array<char, sizeof command> words{};
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  command.assign(
      {words.data(), static_cast<std::size_t>(std::max<ssize_t>(read(file, words.data(), words.size()), 0))});
  close(file);
}

}  // namespace

Agent::Agent(Session& session)
    : session_(session),
      plan(session.plan),
      injector(session, process),
      modules(session),
      unwinder(session, modules),
      contexts(session, unwinder),
      functions(session, modules),
      trial(session, unwinder, process),
      recorder(session, unwinder, functions, process),
      holders(*this),
      slots(*this),
      blocks(*this) {
  modules.containing(static_cast<const void*>(&instance))->is_hidden = true;
  enrol();
}

bool Agent::join() {
  // It is never destroyed, because runtimes free their heaps in exit handlers.
  alignas(Agent) static std::array<std::byte, sizeof(Agent)> storage;
  static const bool joined = [] {
    Session* session = map_session();
    if (session == nullptr) return false;
    // The guards' control faults while the agent is being made.
    instance = reinterpret_cast<Agent*>(storage.data());
    catch_faults();
    new (instance) Agent(*session);
    const auto in_child = [] {
      new (&instance->mutex_) std::recursive_mutex;
      instance->watch.close();
      instance->injector.policy.start_afresh();
      instance->enrol();
    };
    pthread_atfork([] { instance->mutex_.lock(); }, [] { instance->mutex_.unlock(); }, in_child);
    std::atexit([] { Turn()->leave(); });
    return true;
  }();
  return joined;
}

// A forked child is in the state of its parent, and has counts of its own.
void Agent::enrol() {
  const Process parent = process != nullptr ? *process : Process{};
  process = &session_.processes.append();
  *process = {.pid = getpid(),
              .interpreter = parent.interpreter,
              .wired = parent.wired,
              .is_starting = parent.is_starting,
              .ready = parent.ready,
              .met_selected = parent.met_selected,
              .runtime = parent.runtime};
  read_own_command(process->command);
}

void Agent::leave() {
  blocks.check_quarantine();
  process->has_leak_checker = leak_checker() != nullptr;
  if (!process->has_leak_checker) return;
  blocks.guarded.prepare_for_leak_checker();
  if (plan.checks_leaks && (plan.schedule.view() == "none" || process->refusals > 0))
    process->has_leaks = check_leaks();
}

AttachedHeap* Agent::attach(const coalmine_host& host) {
  // An adapter may have joined before its runtime put in handlers.
  if (host.allocates_for_module != nullptr) stay_first_at_faults();
  if (spare_heaps_.empty()) spare_heaps_.push_back(new AttachedHeap);
  AttachedHeap* heap = spare_heaps_.back();
  spare_heaps_.pop_back();
  heap->host = host;
  if (host.name != nullptr) process->runtime.assign(host.name);
  heap->interpreter = modules.containing(host.interpreter);
  if (heap->interpreter != nullptr) process->interpreter = heap->interpreter->index + 1;
  if (Module* adapter = modules.containing(host.adapter)) adapter->is_hidden = true;
  return heap;
}

// Other threads may still know it as theirs, so it stays, with nothing of the adapter's.
void Agent::detach(AttachedHeap* heap) {
  *heap = {};
  unwinder.forget_unloaded_code();
  functions.forget_addresses();
  spare_heaps_.push_back(heap);
}

void Agent::ready() {
  if (process->ready) return;
  process->ready = true;
  process->injected_since_ready = 0;
  injector.end_start_up();
}

[[gnu::noinline]] void Agent::meet(AttachedHeap& heap, StackContext& context) {
  context.was_identified = true;
  process->met_selected |= context.is_selected;
  NativeFunction* function = heap.tests(context) ? functions.running_in(heap) : nullptr;
  if (function != nullptr) function->allocated = true;
}

coalmine_injection Agent::consult(AttachedHeap& heap, const coalmine_site& site,
                                  const coalmine_request& request) {
  process->could_collect_since_ready = process->ready;
  if (request.prices.young == 0 && request.prices.full == 0 && request.can_refuse == 0)
    return COALMINE_INJECT_NOTHING;
  StackContext& context = context_of(site);
  Occasion consult{request, site.under_test != 0, heap.has_adapter};
  if (consult.under_test && context.hits == 0) [[unlikely]]
    consult.is_essential = is_essential(heap);
  if (trial.is_on()) [[unlikely]]
    consult.ordered = trial.decide(heap, site, request);
  const Decision decision = injector.decide(context, consult, heap.point);
  recorder.note_consult(context);
  holders.consulted(context);
  if (decision.injection != COALMINE_INJECT_NOTHING) ask(heap, site, decision, request.is_emergency != 0);
  return decision.injection;
}

[[gnu::noinline]] bool Agent::is_essential(const AttachedHeap& heap) {
  const NativeFunction* function = functions.running_in(heap);
  return function != nullptr && functions.would_be_first(*function);
}

[[gnu::noinline]] void Agent::ask(AttachedHeap& heap, const coalmine_site& site, const Decision& decision,
                                  bool is_emergency) {
  const Death::Cause cause = decision.injection == COALMINE_INJECT_REFUSAL ? Death::Cause::refusal
                             : !is_emergency                               ? Death::Cause::injected
                             : decision.injection == COALMINE_INJECT_YOUNG ? Death::Cause::injected_young
                                                                           : Death::Cause::injected_emergency;
  if (injector.is_marked(heap.point) && !session_.marked.exchange(true)) {
    session_.marked_process = session_.processes.index_of(*process);
    recorder.describe(session_.mark, site.caller, cause);
  }
  if (should_stop_at(heap.point)) is_debugged_ = wait_for_debugger(session_.stopped_pid, plan.command_pid);
  if (decision.injection == COALMINE_INJECT_REFUSAL) {
    ++process->refusals;
    return;
  }
  heap.asked = decision;
  heap.asked_cause = cause;
  heap.asked_at = &context_of(site);
  const bool is_new = heap.asked_at->injections < injections_attributed;
  heap.asked_under = site.under_test != 0 && is_new ? functions.running_in(heap) : nullptr;
}

bool Agent::should_stop_at(const InjectionPoint& point) const {
  return point.context == plan.stop.context && point.hit == plan.stop.hit &&
         (session_.processes.index_of(*process) == plan.stop_process ||
          process->command.view() == plan.stop_command.view());
}

void Agent::collecting(AttachedHeap& heap, const Caller& caller) {
  if (heap.collections_open++ > 0) return;
  const bool is_injected = heap.asked_at != nullptr;
  holders.collecting();
  slots.begin_collection(is_injected);
  if (is_injected) stay_first_at_faults();
  const bool is_new = heap.point.hit <= hits_searched || heap.asked.expense.purpose == Purpose::new_place;
  if (is_injected && is_new && heap.tests(*heap.asked_at))
    heap.held_words.read(modules, caller, heap.interpreter);
  recorder.describe(heap.sweep, caller, is_injected ? heap.asked_cause : Death::Cause::own_collection);
}

void Agent::collected(AttachedHeap& heap, const Caller& caller, bool ran) {
  if (heap.collections_open == 0 && !ran) heap.asked_at = nullptr;
  if (heap.collections_open == 0) return;
  if (--heap.collections_open > 0) return;
  heap.held_words.clear();
  if (heap.asked_at != nullptr && ran) {
    count_injection(heap);
    blocks.watch_suspects();
    slots.end_injected_collection(caller, injector.is_marked(heap.point));
  }
  heap.asked_at = nullptr;
  holders.collected();
}

void Agent::will_collect(AttachedHeap& heap) {
  heap.young_until = recorder.consults() + consults_to_checkpoint;
  if (heap.asked_at != nullptr) count_injection(heap);
}

void Agent::count_injection(AttachedHeap& heap) {
  StackContext& context = *std::exchange(heap.asked_at, nullptr);
  ++context.injections;
  injector.policy.honour(heap.asked, *context.counts);
  if (trial.is_on()) trial.collected(heap.asked.injection != COALMINE_INJECT_YOUNG);
  ++process->injected;
  ++process->injected_since_ready;
  process->injected_young += heap.asked.injection == COALMINE_INJECT_YOUNG ? 1 : 0;
  if (heap.asked_under != nullptr && !heap.asked_under->was_injected) heap.asked_under->was_injected = true;
}

void Agent::open_watch(std::span<const HeldSlot> dead, std::int64_t accesses, std::int64_t least_steps) {
  // A debugger would stop at each of the watch's traps.
  if (accesses == 0 || is_debugged_) return;
  stay_first_at_faults();
  if (!watch.open(dead, accesses, least_steps))
    process->note_broken("the watch", "neither protecting a page nor stepping stopped at a swept slot here");
}

}  // namespace coalmine::stress
