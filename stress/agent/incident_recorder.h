// Writes down births, deaths and incidents for the command to read.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <vector>

#include "stress/agent/detectors/life.h"
#include "stress/agent/native_functions.h"

namespace coalmine::stress {

class IncidentRecorder {
 public:
  IncidentRecorder(Session& session, Unwinder& unwinder, NativeFunctions& functions, Process*& process)
      : session_(session), unwinder_(unwinder), functions_(functions), process_(process) {}

  void note_consult(const StackContext& context) {
    recent_[++consults_ % recent_.size()] = {context.id, context.hits};
  }
  std::uint64_t consults() const { return consults_; }

  void describe(Birth& birth, const coalmine_site& site, std::size_t size);
  void describe(Death& death, const Caller& caller, Death::Cause cause);
  void capture(ucontext_t& interrupted, StackSnapshot& snapshot);
  // The collection in progress, or else this very call.
  void describe_end(Life& life, const Caller& caller);

  // 0 unless what is being freed now is put down to an injected collection.
  std::uint64_t context_of_injected_sweep() const {
    const AttachedHeap* heap = this_threads_heap;
    if (heap == nullptr) return 0;
    const bool is_injected = heap->collections_open > 0 ? heap->asked_at != nullptr : is_young_sweep();
    return is_injected ? heap->point.context : 0;
  }

  // These end the process as if it had crashed, but with no core file, and past any handler of its own.
  [[noreturn]] void report_access(const Life& life, std::uint64_t offset, bool is_write,
                                  ucontext_t& interrupted);
  [[noreturn]] void report_unset(const Life& life, std::uint64_t offset, ucontext_t& interrupted);
  [[noreturn]] void report_past_write(const Life& life, std::uint64_t offset);  // it has no stack
  [[noreturn]] void report_call(Incident::Kind kind, const Life& life, const Caller& caller);

  // Once for each place that makes such a use, and not during a holder search.
  void note_forgiven(const Life& life, std::uint64_t offset, bool is_write, ucontext_t& interrupted);
  void report_crash(const siginfo_t& signal, ucontext_t& interrupted);
  void report_once(Incident::Kind kind);

  // Goes into an incident about this life.
  void note_holder(const Life* life, const HolderRecord* holder) { held_ = life, holder_ = holder; }

 private:
  bool is_young_sweep() const {
    return this_threads_heap != nullptr && consults_ < this_threads_heap->young_until;
  }
  Incident& open_incident(const Life* life);
  void record_access(const Life& life, std::uint64_t offset, bool is_write, ucontext_t& interrupted);
  void locate(StackSnapshot& snapshot);
  void close_at_fault(Incident& incident, Incident::Kind kind, ucontext_t& interrupted);

  Session& session_;
  Unwinder& unwinder_;
  NativeFunctions& functions_;
  Process*& process_;
  std::uint64_t consults_ = 0;  // a forked child counts on
  std::array<InjectionPoint, 8> recent_{};
  std::uint64_t unreadable_at_ = UINT64_MAX;  // the consult after which the script's calls could not be read
  unsigned kinds_reported_ = 0;
  std::vector<std::uint64_t> forgiven_places_;
  const Life* held_ = nullptr;
  const HolderRecord* holder_ = nullptr;
};

}  // namespace coalmine::stress
