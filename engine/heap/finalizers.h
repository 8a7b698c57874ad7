// A handle for each wrapper, the queue of those found dead, and the drain that finalizes them.
//
// A collection only queues. It then posts a task to the host and requests an interrupt, and whichever comes
// first drains, so guest code never runs inside the collector and a long script cannot starve the queue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/heap/host.h"
#include "engine/heap/linked_list.h"
#include "engine/heap/seam.h"

namespace coalmine {

class Heap;
class NativeHalf;
class Wrapper;

struct FinalizerOptions {
  Host* host = nullptr;            // null: a HostLoop of the heap's own
  std::uint64_t interrupt_at = 1;  // the interrupt arrives at this guest safe point after its request
  bool husks_throw = false;        // touching a husk throws a TypeError, in place of one warning
};

// Why a wrapper has no native half.
enum class Disposal : std::uint8_t { never_made, finalized, by_hand, teardown };

// It begins the native block that the half lies in, so none of the lists needs memory of its own.
struct FinalizerHandle {
  Wrapper* wrapper = nullptr;
  NativeHalf* half = nullptr;
  ListLinks<FinalizerHandle> among_all;
  ListLinks<FinalizerHandle> in_queue;
  FinalizerHandle* next_reached = nullptr;  // in the search for dead cycles
  std::size_t waiting_bytes = 0;
  std::uint32_t block_bytes = 0;
  bool young = true;
  bool pending = false;  // this, not a place in the queue, decides whether the finalizer runs
  bool in_dead_cycle = false;
};

class Finalizers {
 public:
  static constexpr unsigned max_rounds = 7;

  Finalizers(Heap& heap, const FinalizerOptions& options) : heap_(heap), options_(options) {}
  Finalizers(const Finalizers&) = delete;
  Finalizers& operator=(const Finalizers&) = delete;

  // Takes over a new handle, with its half and its block.
  void arm(FinalizerHandle& handle);
  // Takes the wrapper out of the queue, if it is there, until it is next found dead.
  void rearm(Wrapper& wrapper);
  // Frees the native half now, with no finalizer. Declines if it is protected or gone.
  bool dispose(Wrapper& wrapper);

  // Runs the queued finalizers, unless a drain is already under way.
  void drain();
  // At a guest safe point.
  void interrupt(bool stack_to_spare);
  // The low-memory notice: collects and drains until nothing more is freed. Returns the number of rounds.
  unsigned collect_all_available();
  // Finalizes and disposes of every wrapper, protected or not.
  void tear_down();

  // For the collector.
  void trace_strong_handles(Tracer& tracer, Scope scope);
  void queue_dead_handles(Tracer& tracer);
  void schedule_drain();
  // For a census: every wrapper that a handle keeps from being swept.
  void trace_all_handles(Tracer& tracer) const;

  // The native halves that have not been freed.
  std::vector<const NativeHalf*> halves() const;

  Host& host() { return options_.host != nullptr ? *options_.host : own_loop_; }
  // Turns the host's loop, if it is a HostLoop.
  void turn_host_loop();
  const FinalizerOptions& options() const { return options_; }
  bool has_handles() const { return !handles_.empty(); }
  bool is_draining() const { return draining_; }
  bool is_between_finalizers() const { return draining_ && running_ == nullptr; }
  std::size_t waiting_bytes() const { return waiting_bytes_; }

 private:
  using Handles = LinkedList<FinalizerHandle, &FinalizerHandle::among_all>;
  using Queue = LinkedList<FinalizerHandle, &FinalizerHandle::in_queue>;

  void enqueue(FinalizerHandle& handle);
  void clear_pending(FinalizerHandle& handle);
  void drop_stale_entries();
  void find_dead_cycles();
  void finalize(FinalizerHandle& handle);
  void free_handle(FinalizerHandle& handle, Disposal why);
  void tell(const FinalizerHandle& handle, HandleEvent event);

  Heap& heap_;
  FinalizerOptions options_;
  HostLoop own_loop_;
  Handles handles_;  // oldest first
  Queue queue_;
  Wrapper* running_ = nullptr;
  std::shared_ptr<Finalizers*> self_;  // lets a posted task see that the heap has gone
  std::size_t waiting_bytes_ = 0;
  std::uint64_t releases_ = 0;  // of halves and of links: a round without one has freed nothing
  std::uint64_t safe_points_waited_ = 0;
  bool task_posted_ = false;
  bool draining_ = false;
  bool tearing_down_ = false;
};

}  // namespace coalmine
