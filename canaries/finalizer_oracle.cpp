#include "canaries/finalizer_oracle.h"

namespace coalmine {
namespace {

Finding broken(std::string_view rule, std::string message) {
  return make_finding(FindingKind::finalizer, rule, std::move(message));
}

}  // namespace

std::optional<Finding> FinalizerOracle::handle_changed(Heap& heap, const Cell* wrapper, HandleEvent event,
                                                       bool guest_code_allowed) {
  const bool due = std::exchange(handles_[wrapper], 0) != 0;
  switch (event) {
    case HandleEvent::armed: break;
    case HandleEvent::queued: waiting_.push_back({wrapper, handles_[wrapper] = ++queuings_, chances_}); break;
    case HandleEvent::running:
      if (!guest_code_allowed)
        return broken("inside-consult", "a finalizer ran inside a consult or a collection");
      if (!due)
        return broken("not-due",
                      "a finalizer ran for a handle that had been freed, re-armed or finalized already");
      break;
    case HandleEvent::disposed:
      handles_.erase(wrapper);
      // During the drain, it is another finalizer that disposes of it by hand.
      if (due && tearing_down_ && !heap.finalizers().is_draining()) {
        return broken("teardown", "teardown disposed of a wrapper without running its finalizer");
      }
  }
  return std::nullopt;
}

std::optional<Finding> FinalizerOracle::check_queued(Heap& heap, Census& census) {
  const std::uint64_t checked = std::exchange(queuings_checked_, queuings_);
  if (checked == queuings_ || tearing_down_) return std::nullopt;
  for (const Block* block : census.take_rooted(heap)) {
    const auto handle = handles_.find(reinterpret_cast<const Cell*>(block->body()));
    if (handle != handles_.end() && handle->second > checked)
      return broken("reachable", "a wrapper was queued for its finalizer while a root still led to it");
  }
  return std::nullopt;
}

const FinalizerOracle::Waiting* FinalizerOracle::longest_waiting() {
  for (; first_waiting_ < waiting_.size(); ++first_waiting_) {
    const Waiting& waiting = waiting_[first_waiting_];
    const auto handle = handles_.find(waiting.wrapper);
    if (handle != handles_.end() && handle->second == waiting.queuing) return &waiting;
  }
  return nullptr;
}

std::optional<Finding> FinalizerOracle::chance_to_drain(std::uint64_t interrupt_at) {
  const Waiting* waiting = longest_waiting();
  ++chances_;
  if (waiting == nullptr || chances_ - waiting->chances_before <= interrupt_at) return std::nullopt;
  return broken("interrupt", "a queued finalizer outlived the interrupt that should have run it");
}

std::optional<Finding> FinalizerOracle::low_memory_notice_ended() {
  const Waiting* waiting = longest_waiting();
  if (waiting == nullptr || waiting->queuing > owed_to_notice_) return std::nullopt;
  return broken("low-memory", "a queued finalizer outlived the low-memory notice that should have run it");
}

void FinalizerOracle::tearing_down() {
  if (std::exchange(tearing_down_, true)) return;
  for (auto& [wrapper, queuing] : handles_) queuing = ++queuings_;
}

std::optional<Finding> FinalizerOracle::torn_down() const {
  if (handles_.empty()) return std::nullopt;
  return broken("teardown", "a wrapper outlived teardown");
}

}  // namespace coalmine
