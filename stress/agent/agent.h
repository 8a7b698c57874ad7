// The part of Coalmine that runs inside a program under stress. <coalmine/adapter.h> and <coalmine/probe.h>
// both lead here.
#pragma once

#include <sys/single_threaded.h>

#include <mutex>

#include "stress/agent/block_tracker.h"
#include "stress/agent/detectors/watch.h"
#include "stress/agent/holders/holder_finder.h"
#include "stress/agent/incident_recorder.h"
#include "stress/agent/injector.h"
#include "stress/agent/slot_tracker.h"
#include "stress/agent/trials/trial.h"

namespace coalmine::stress {

class Agent {
 public:
  // Joins the session that the environment names, and says whether it could.
  static bool join();

  // The one agent, locked while this lives.
  class Turn {
   public:
    Turn() {
      if (depth++ == 0) instance->watch.enter_agent();
      if (locks_) instance->mutex_.lock();
    }
    explicit Turn(AttachedHeap* heap) : Turn() { this_threads_heap = heap; }
    ~Turn() {
      if (locks_) instance->mutex_.unlock();
      if (--depth == 0) instance->watch.leave_agent();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    Agent* operator->() const { return instance; }
    Agent& operator*() const { return *instance; }

   private:
    const bool locks_ = __libc_single_threaded == 0;
  };

  // For a signal handler: it takes no lock, and a turn within it leaves the watch as it is.
  struct Interruption {
    Interruption() { ++depth; }
    ~Interruption() { --depth; }
    Agent* operator->() const { return instance; }
  };

  static bool is_in_this_thread() { return depth != 0; }

  AttachedHeap* attach(const coalmine_host& host);
  void detach(AttachedHeap* heap);
  void ready();

  [[gnu::always_inline]] void identify(AttachedHeap& heap, coalmine_site& site, std::uint64_t key = 0,
                                       bool* has_new_caller = nullptr) {
    StackContext& context = contexts.of(site.caller, key, has_new_caller);
    site.context = &context;
    site.under_test = heap.tests(context) ? 1 : 0;
    if (!context.was_identified) [[unlikely]]
      meet(heap, context);
  }

  coalmine_injection consult(AttachedHeap& heap, const coalmine_site& site, const coalmine_request& request);
  void collecting(AttachedHeap& heap, const Caller& caller);
  void collected(AttachedHeap& heap, const Caller& caller, bool ran);
  void will_collect(AttachedHeap& heap);

  [[gnu::always_inline]] Scrutiny scrutiny_of_birth(const coalmine_site& site, std::size_t size) {
    StackContext& context = context_of(site);
    if (context.births == 0) context.first_size = size;
    context.sizes_differ |= size != context.first_size;
    const Scrutiny scrutiny = injector.scrutiny_of_birth(context, site.under_test != 0);
    return trial.is_on() && !trial.guards_birth() ? Scrutiny::none : scrutiny;
  }

  std::int64_t watch_length(Watched watched) {
    return trial.is_on() ? trial.watch_length(watched) : injector.policy.watch_length(watched);
  }
  void open_watch(std::span<const HeldSlot> dead, std::int64_t accesses, std::int64_t least_steps = 0);

 private:
  explicit Agent(Session& session);
  void enrol();
  void meet(AttachedHeap& heap, StackContext& context);
  bool is_essential(const AttachedHeap& heap);
  void ask(AttachedHeap& heap, const coalmine_site& site, const Decision& decision, bool is_emergency);
  void count_injection(AttachedHeap& heap);
  bool should_stop_at(const InjectionPoint& point) const;
  void leave();

  static inline Agent* instance = nullptr;
  [[gnu::tls_model("initial-exec")]] static inline thread_local int depth = 0;
  Session& session_;
  std::recursive_mutex mutex_;
  bool is_debugged_ = false;
  std::vector<AttachedHeap*> spare_heaps_;

 public:
  const Plan& plan;
  Process* process = nullptr;
  Injector injector;
  Modules modules;
  Unwinder unwinder;
  Contexts contexts;
  NativeFunctions functions;
  Trial trial;
  IncidentRecorder recorder;
  Watch watch;
  HolderFinder holders;
  SlotTracker slots;
  BlockTracker blocks;
};

}  // namespace coalmine::stress
