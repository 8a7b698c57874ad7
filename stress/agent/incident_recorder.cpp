#include "stress/agent/incident_recorder.h"

#include <unistd.h>

#include "stress/agent/machine/recovery.h"
#include "stress/session/process_log_format.h"

namespace coalmine::stress {

// An interpreter that is closing frees the functions that it is still running.
void IncidentRecorder::locate(StackSnapshot& snapshot) {
  snapshot.line = 0;
  snapshot.called = {};
  const AttachedHeap* heap = this_threads_heap;
  if (heap == nullptr || heap->host.line == nullptr || unreadable_at_ == consults_) return;
  const bool is_readable = completes([&] {
    int line = 0;
    const char* script = heap->host.line(heap->host.data, &line);
    if (script == nullptr) return;
    snapshot.script.assign(script);
    snapshot.line = line;
  });
  if (!is_readable) {
    unreadable_at_ = consults_;
  } else if (const NativeFunction* function = functions_.running_in(*heap)) {
    snapshot.called = function->start;
  }
}

void IncidentRecorder::describe(Birth& birth, const coalmine_site& site, std::size_t size) {
  unwinder_.capture(site.caller, birth.snapshot);
  locate(birth.snapshot);
  birth.context = site.context->id;
  birth.ordinal = context_of(site).births;
  birth.consult = consults_;
  birth.size = size;
}

void IncidentRecorder::describe(Death& death, const Caller& caller, Death::Cause cause) {
  unwinder_.capture(caller, death.snapshot);
  locate(death.snapshot);
  death.cause = cause;
  death.point = this_threads_heap != nullptr ? this_threads_heap->point : InjectionPoint{};
  death.consult = consults_;
}

void IncidentRecorder::capture(ucontext_t& interrupted, StackSnapshot& snapshot) {
  unwinder_.capture(interrupted, snapshot);
  locate(snapshot);
}

void IncidentRecorder::describe_end(Life& life, const Caller& caller) {
  if (this_threads_heap != nullptr && this_threads_heap->collections_open > 0) {
    life.sweep = this_threads_heap->sweep;
  } else {
    describe(life.sweep, caller, is_young_sweep() ? Death::Cause::injected_young : Death::Cause::release);
  }
  const std::uint64_t back =
      std::min<std::uint64_t>(consults_ - std::max<std::uint64_t>(life.birth.consult, 1), recent_.size() - 1);
  life.sweep.approach = recent_[(consults_ - back) % recent_.size()];
}

Incident& IncidentRecorder::open_incident(const Life* life) {
  Incident& incident = session_.incidents.append();
  incident.process = session_.processes.index_of(*process_);
  incident.consult = consults_;
  if (const AttachedHeap* heap = this_threads_heap) {
    incident.in_collection = heap->collections_open > 0;
    incident.collection = heap->sweep;
    incident.sweep.point = heap->point;
  }
  if (life == nullptr) return incident;
  incident.birth = life->birth;
  if (life->is_over) incident.sweep = life->sweep;
  if (life == held_) incident.holder = *holder_;
  return incident;
}

void IncidentRecorder::close_at_fault(Incident& incident, Incident::Kind kind, ucontext_t& interrupted) {
  // The stack and the interpreter may be too damaged to read, so the incident counts before they are.
  incident.kind = kind;
  capture(interrupted, incident.use);
}

void IncidentRecorder::report_access(const Life& life, std::uint64_t offset, bool is_write,
                                     ucontext_t& interrupted) {
  record_access(life, offset, is_write, interrupted);
  _exit(COALMINE_STALE_USE_EXIT);
}

void IncidentRecorder::record_access(const Life& life, std::uint64_t offset, bool is_write,
                                     ucontext_t& interrupted) {
  Incident& incident = open_incident(&life);
  incident.offset = offset;
  close_at_fault(incident, is_write ? Incident::Kind::write : Incident::Kind::read, interrupted);
}

void IncidentRecorder::note_forgiven(const Life& life, std::uint64_t offset, bool is_write,
                                     ucontext_t& interrupted) {
  if (session_.plan.holder_search.birth_context != 0) return;
  StackSnapshot use{};
  unwinder_.capture(interrupted, use);
  std::uint64_t place = 0;
  for (const Activation& call : std::span(use.stack).first(8)) place = place * 1'000'003 + call.at.offset;
  if (std::ranges::count(forgiven_places_, place) != 0) return;
  forgiven_places_.push_back(place);
  record_access(life, offset, is_write, interrupted);
}

void IncidentRecorder::report_unset(const Life& life, std::uint64_t offset, ucontext_t& interrupted) {
  Incident& incident = open_incident(nullptr);
  incident.birth = life.birth;
  incident.offset = offset;
  incident.was_never_set = true;
  incident.sweep.consult = consults_;
  if (incident.in_collection) incident.sweep = incident.collection;
  close_at_fault(incident, Incident::Kind::read, interrupted);
  _exit(COALMINE_STALE_USE_EXIT);
}

void IncidentRecorder::report_past_write(const Life& life, std::uint64_t offset) {
  Incident& incident = open_incident(&life);
  incident.in_collection = false;  // the collection only noticed it
  incident.offset = offset;
  incident.kind = Incident::Kind::write;
  _exit(COALMINE_STALE_USE_EXIT);
}

void IncidentRecorder::report_call(Incident::Kind kind, const Life& life, const Caller& caller) {
  Incident& incident = open_incident(&life);
  incident.kind = kind;
  unwinder_.capture(caller, incident.use);
  locate(incident.use);
  _exit(COALMINE_STALE_USE_EXIT);
}

void IncidentRecorder::report_crash(const siginfo_t& signal, ucontext_t& interrupted) {
  constexpr std::uintptr_t large_frame = 64 << 10;
  Incident& incident = open_incident(nullptr);
  incident.signal = signal.si_signo;
  const auto stack_pointer = static_cast<std::uintptr_t>(interrupted.uc_mcontext.gregs[REG_RSP]);
  incident.is_stack_overflow =
      signal.si_signo == SIGSEGV &&
      reinterpret_cast<std::uintptr_t>(signal.si_addr) + large_frame - stack_pointer < 2 * large_frame;
  close_at_fault(incident, Incident::Kind::crash, interrupted);
}

void IncidentRecorder::report_once(Incident::Kind kind) {
  const unsigned bit = 1U << static_cast<unsigned>(kind);
  if ((kinds_reported_ & bit) == 0) open_incident(nullptr).kind = kind;
  kinds_reported_ |= bit;
}

}  // namespace coalmine::stress
