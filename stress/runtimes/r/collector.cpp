#include "stress/runtimes/r/collector.h"

#include <algorithm>
#include <utility>

#include "stress/runtimes/r/collection_signals.h"

namespace coalmine::stress::r {
namespace {

// In the agent's units. A full collection passes over each node to unmark it, to mark it and to sort it.
constexpr std::int64_t work_of_any_collection = 1000;
constexpr std::int64_t work_per_node = 4;

// What it costs to have R empty its lists of remembered nodes, by collecting an old generation too.
constexpr std::int64_t nodes_worth_a_deeper_collection = 300'000;

}  // namespace

Collector::Collector(const coalmine_agent& agent, coalmine_heap* heap, const Internals& internals)
    : values(agent, heap, internals), agent_(agent), heap_(heap), internals_(internals), young_(internals) {
  listen_to_clock(agent, [this](const coalmine_caller& caller) { return hear_clock(caller); });
  listen_to_end_of_marking(internals, [this] { end_marking(); });
}

std::int64_t Collector::old_nodes() const {
  std::int64_t count = 0;
  for (const NodeClass* lists : internals_.classes) count += lists->old_counts[0] + lists->old_counts[1];
  return count;
}

bool Collector::consult(const coalmine_site& site, bool offers_full) {
  if (asked_ != COALMINE_INJECT_NOTHING || phase_ != Phase::idle) return false;
  coalmine_request request{};
  // The script's own gctorture() is left as it is.
  if (*internals_.allocations_to_torture == 0 && !has_given_up_) {
    request.prices.young =
        work_of_any_collection + work_per_node * young_.survivor_work() + young_.remembered_work();
    request.prices.full = offers_full ? work_per_node * old_nodes() : 0;
  }
  asked_ = agent_.consult(heap_, &site, &request);
  if (asked_ == COALMINE_INJECT_NOTHING) return false;
  *internals_.allocations_to_torture = 1;
  return true;
}

// If the countdown has run out with no collection, R has put it off until its next allocation.
void Collector::withdraw() {
  if (asked_ == COALMINE_INJECT_NOTHING || *internals_.allocations_to_torture != 1) return;
  *internals_.allocations_to_torture = 0;
  asked_ = COALMINE_INJECT_NOTHING;
  values.forget_passed();
  agent_.collected(heap_, 0);
}

bool Collector::hear_clock(const coalmine_caller& caller) {
  if (*internals_.is_collecting == 0) return false;
  const bool is_injected = asked_ != COALMINE_INJECT_NOTHING;
  phase_ == Phase::idle ? begin(caller) : end();
  return is_injected;
}

void Collector::begin(const coalmine_caller& caller) {
  phase_ = Phase::begun;
  agent_.collecting(heap_, &caller);
  int& generations = *internals_.generations_to_collect;
  if (asked_ == COALMINE_INJECT_FULL) {
    generations = 2;
    ++full_injections_;
  } else if (asked_ == COALMINE_INJECT_YOUNG && generations == 0) {
    generations = work_on_remembered_ > nodes_worth_a_deeper_collection ? 1 : 0;
  }
  if (generations != 0) work_on_remembered_ = 0;
  is_cheap_ = asked_ == COALMINE_INJECT_YOUNG && generations == 0;
  if (!is_cheap_) return;
  *internals_.young_collections_left = std::max(*internals_.young_collections_left, 0) + 1;
  young_.begin();
  work_on_remembered_ += young_.remembered_work();
}

// R marks again, and more deeply, if too little was dead.
void Collector::end_marking() {
  const coalmine_caller caller = COALMINE_CALLER();
  if (phase_ == Phase::idle && !std::exchange(has_given_up_, true))
    agent_.give_up("the script called gc.time(FALSE), after which R's collections cannot be seen");
  is_cheap_ &= phase_ == Phase::begun;
  if (phase_ != Phase::idle) phase_ = Phase::marked;
  if (!is_cheap_) return values.sweep_all(caller, asked_ != COALMINE_INJECT_NOTHING);
  young_.end_marking();
  values.sweep_young(young_.dead(), caller);
}

void Collector::end() {
  if (std::exchange(is_cheap_, false)) {
    young_.keep_survivors_young();
  } else {
    young_.forget_work();
  }
  young_.forget_routine_start();
  values.forget_passed();
  phase_ = Phase::idle;
  asked_ = COALMINE_INJECT_NOTHING;
  agent_.collected(heap_, 1);
}

}  // namespace coalmine::stress::r
