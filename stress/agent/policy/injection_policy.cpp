#include "stress/agent/policy/injection_policy.h"

namespace coalmine::stress {
namespace {

constexpr std::int64_t work_per_watched_access = 600;

}  // namespace

[[gnu::noinline]] Decision InjectionPolicy::decide_new(const Occasion& consult, ContextCounts& counts,
                                                       std::uint32_t hit) const {
  Decision decision = choose(consult, hit);
  decision.is_novel_hit = decision.injection != COALMINE_INJECT_NOTHING && Schedule::is_novel(hit);
  if (!decision.is_novel_hit) count_up(counts.hits);
  return decision;
}

// The first that can be paid for, most valuable first.
Decision InjectionPolicy::choose(const Occasion& consult, std::uint32_t hit) const {
  const auto [young, full, compacting] = consult.request.prices;
  const bool is_novel = Schedule::is_novel(hit) || is_alert();
  const Priority priority = consult.under_test || is_alert() ? Priority::high : Priority::low;
  Decision decision;
  const auto offer = [&](coalmine_injection injection, const Expense& expense) {
    if (!budget_.affords(expense)) return false;
    decision = {injection, expense};
    return true;
  };
  const auto cheapest = young != 0 ? COALMINE_INJECT_YOUNG : COALMINE_INJECT_FULL;
  const std::int64_t lowest_price = young != 0 ? young : full;

  if (is_novel) {
    // What the first hit stored is what a compaction on the second can move.
    const bool compacts = hit == 2 && compacting != 0;
    if (consult.under_test && (hit == 1 || compacts) &&
        offer(compacts ? COALMINE_INJECT_COMPACTING : COALMINE_INJECT_FULL,
              {Purpose::first_hit, priority, compacts ? compacting : full}))
      return decision;
    if (consult.under_test && hit == 1 && full == 0 &&
        offer(COALMINE_INJECT_YOUNG, {Purpose::first_hit, priority, young}))
      return decision;
    if (offer(COALMINE_INJECT_FULL, {Purpose::novel_hit, priority, full})) return decision;
  }
  if (const int visit = consult.request.visit; visit != 0) {
    if (visit == 1 && offer(COALMINE_INJECT_FULL, {Purpose::new_place, Priority::low, full})) return decision;
    if (offer(COALMINE_INJECT_YOUNG, {Purpose::new_place, Priority::low, young})) return decision;
  }
  if (is_novel && offer(cheapest, {Purpose::novel_hit, priority, lowest_price})) return decision;
  if (priority == Priority::high && (is_novel || consult.wants_hot_hits))
    decision = hot_hit(consult.request.prices);
  if (decision.injection == COALMINE_INJECT_NOTHING && consult.is_essential && lowest_price != 0)
    decision = {cheapest};
  return decision;
}

std::int64_t InjectionPolicy::watch_length(Watched watched) {
  constexpr std::int64_t shortest = 100;
  constexpr std::int64_t longest = 2000;
  Expense expense{watched == Watched::blocks ? Purpose::block_watch : Purpose::slot_watch,
                  watched == Watched::other_slots ? Priority::low : Priority::high};
  // A block's watch may have to outlast the rest of a sweep. Suspects get long ones while the budget is full.
  const std::int64_t length =
      watched == Watched::blocks ? 2 * shortest
      : watched == Watched::other_slots
          ? shortest
          : std::clamp(budget_.left(expense) / work_per_watched_access / 40, shortest, longest);
  expense.work = length * work_per_watched_access;
  return buy(expense) ? length : 0;
}

}  // namespace coalmine::stress
