#include "engine/heap/finalizers.h"

#include <string>

#include "engine/heap/nursery.h"
#include "engine/heap/wrapper.h"

namespace coalmine {
namespace {

const RootSite queue_root{"finalizer.queued"};  // from being found dead until the finalizer ends
const RootSite young_root{"finalizer.young"};

}  // namespace

void Finalizers::tell(const FinalizerHandle& handle, HandleEvent event) {
  if (Seam* seam = heap_.seam()) seam->handle_changed(handle.wrapper, event);
}

void Finalizers::arm(FinalizerHandle& handle) {
  handles_.append(handle);
  tell(handle, HandleEvent::armed);
}

void Finalizers::clear_pending(FinalizerHandle& handle) {
  handle.pending = false;
  waiting_bytes_ -= std::exchange(handle.waiting_bytes, 0);
}

void Finalizers::rearm(Wrapper& wrapper) {
  if (wrapper.half_ == nullptr || tearing_down_) return;
  clear_pending(*wrapper.half_->handle_);
  tell(*wrapper.half_->handle_, HandleEvent::armed);
}

bool Finalizers::dispose(Wrapper& wrapper) {
  // A half cannot go while its own finalizer is running; it goes when that ends.
  if (wrapper.half_ == nullptr || wrapper.half_->is_protected() || &wrapper == running_) return false;
  free_handle(*wrapper.half_->handle_, Disposal::by_hand);
  return true;
}

void Finalizers::free_handle(FinalizerHandle& handle, Disposal why) {
  clear_pending(handle);
  if (queue_.contains(handle)) queue_.remove(handle);
  handles_.remove(handle);
  ++releases_;
  tell(handle, HandleEvent::disposed);
  handle.half->release_links();
  // Only a planted fault leaves a handle with a swept wrapper.
  if (!checked_build || !Block::of(handle.wrapper).swept) {
    handle.wrapper->half_ = nullptr;
    handle.wrapper->disposal_ = why;
  }
  handle.half->~NativeHalf();
  heap_.native_blocks().release(&handle);
}

void Finalizers::drop_stale_entries() {
  for (FinalizerHandle* next = queue_.first(); next != nullptr;) {
    FinalizerHandle& handle = *std::exchange(next, Queue::after(*next));
    if (!handle.pending) queue_.remove(handle);
  }
}

void Finalizers::trace_strong_handles(Tracer& tracer, Scope scope) {
  if (running_ != nullptr) tracer.visit_root(queue_root, Value(running_));
  // To a young collection, older handles are marked already, the queued ones among them.
  for (FinalizerHandle* handle = handles_.last(); handle != nullptr && std::exchange(handle->young, false);
       handle = Handles::before(*handle)) {
    if (scope == Scope::young) tracer.visit_root(young_root, Value(handle->wrapper));
  }
  if (scope == Scope::young) return;
  drop_stale_entries();
  for (const FinalizerHandle& handle : queue_) tracer.visit_root(queue_root, Value(handle.wrapper));
}

void Finalizers::trace_all_handles(Tracer& tracer) const {
  for (const FinalizerHandle& handle : handles_) tracer.visit(handle.wrapper);
}

std::vector<const NativeHalf*> Finalizers::halves() const {
  std::vector<const NativeHalf*> halves;
  for (const FinalizerHandle& handle : handles_) halves.push_back(handle.half);
  return halves;
}

void Finalizers::enqueue(FinalizerHandle& handle) {
  handle.pending = true;
  waiting_bytes_ += handle.waiting_bytes = handle.block_bytes + handle.half->external.bytes();
  queue_.append(handle);
  tell(handle, HandleEvent::queued);
}

void Finalizers::queue_dead_handles(Tracer& tracer) {
  if (tearing_down_) {
    // Nothing more is queued, so that teardown ends.
    trace_all_handles(tracer);
    return tracer.finish_marking();
  }
  // All the dead are found before any is marked, or one would hide another.
  const FinalizerHandle* const last_before = queue_.last();
  for (FinalizerHandle& handle : handles_) {
    if (!handle.pending && handle.wrapper != running_ && !is_marked(handle.wrapper)) enqueue(handle);
  }
  if (queue_.last() == last_before) return;
  for (const FinalizerHandle* handle = queue_.last(); handle != last_before;
       handle = Queue::before(*handle)) {
    tracer.visit(handle->wrapper);
    tracer.finish_marking();
  }
  find_dead_cycles();
}

// A dead wrapper's half is freed in time if its retainers are. Those that no live, retained or unprotected
// half leads to can only be on or behind a cycle, and must let go of their links early.
void Finalizers::find_dead_cycles() {
  FinalizerHandle* reached = nullptr;
  const auto reach = [&](FinalizerHandle& handle) { handle.next_reached = std::exchange(reached, &handle); };
  for (FinalizerHandle& handle : handles_) {
    handle.in_dead_cycle = handle.pending && handle.half->is_protected() && !handle.half->is_retained();
    if (!handle.in_dead_cycle && !handle.half->links_.empty()) reach(handle);
  }
  while (reached != nullptr) {
    for (const NativeHalf* other : std::exchange(reached, reached->next_reached)->half->links_) {
      if (std::exchange(other->handle_->in_dead_cycle, false)) reach(*other->handle_);
    }
  }
}

void Finalizers::schedule_drain() {
  if (queue_.empty() || draining_) return;
  heap_.budget().request_checkpoint();
  if (std::exchange(task_posted_, true)) return;
  if (!self_) self_ = std::make_shared<Finalizers*>(this);
  host().post([weak_self = std::weak_ptr(self_)] {
    if (const auto self = weak_self.lock()) {
      (*self)->task_posted_ = false;
      (*self)->drain();
    }
  });
}

void Finalizers::interrupt(bool stack_to_spare) {
  if (queue_.empty() || draining_ || planted(Fault::interrupt_ignored)) return;
  if (stack_to_spare && ++safe_points_waited_ >= options_.interrupt_at) return drain();
  heap_.budget().request_checkpoint();
}

void Finalizers::turn_host_loop() {
  if (auto* loop = dynamic_cast<HostLoop*>(&host())) loop->turn();
}

void Finalizers::drain() {
  if (draining_ || heap_.is_collecting()) return;
  draining_ = true;
  safe_points_waited_ = 0;
  // A protected wrapper whose finalizer collects is queued again and again, so what is queued from here on
  // waits for the next drain. The queue keeps its order, which makes a count enough to tell.
  for (std::size_t left = queue_.size(); left > 0 && !queue_.empty(); --left) {
    FinalizerHandle& handle = *queue_.first();
    queue_.remove(handle);
    if (handle.pending || planted(Fault::stale_queue_entry_visited)) finalize(handle);
  }
  draining_ = false;
  schedule_drain();
}

void Finalizers::finalize(FinalizerHandle& handle) {
  clear_pending(handle);
  tell(handle, HandleEvent::running);
  NativeHalf& half = *handle.half;
  const bool in_dead_cycle = handle.in_dead_cycle;
  running_ = handle.wrapper;
  try {
    Value(running_).expect_live(Use::read);
    const NurseryScope nursery(heap_);
    half.finalize(*running_);
  } catch (const std::exception& error) {
    host().warn(std::string("a finalizer failed: ") + error.what());
  }
  running_ = nullptr;
  if (tearing_down_) return;
  if (!half.is_protected()) return free_handle(handle, Disposal::finalized);
  if (in_dead_cycle && !half.is_retained() && !half.links_.empty()) {
    half.release_links();
    ++releases_;
  }
  tell(handle, HandleEvent::armed);
}

unsigned Finalizers::collect_all_available() {
  unsigned rounds = 0;
  std::uint64_t releases_before = 0;
  do {
    releases_before = releases_;
    heap_.collect({Scope::full, Cause::low_memory});
    if (!planted(Fault::low_memory_defers_drain)) drain();
  } while (++rounds < max_rounds && releases_ != releases_before);
  if (Seam* seam = heap_.seam()) seam->low_memory_notice_ended();
  return rounds;
}

void Finalizers::tear_down() {
  if (Seam* seam = heap_.seam()) seam->tearing_down();
  if (!std::exchange(tearing_down_, true)) {
    drop_stale_entries();
    for (FinalizerHandle& handle : handles_) {
      if (!handle.pending) enqueue(handle);
    }
    if (!planted(Fault::teardown_skips_drain)) drain();
  }
  // Every finalizer has run before any half goes, so none of them meets a husk of teardown's making.
  for (const FinalizerHandle& handle : handles_) handle.half->release_links();
  while (!handles_.empty()) free_handle(*handles_.first(), Disposal::teardown);
}

}  // namespace coalmine
