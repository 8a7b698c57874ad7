// The default schedule: which consults get a collection, which births a guard, and which deaths a watch. It
// only counts. It knows no stack, memory or clock.
#pragma once

#include <coalmine/adapter.h>

#include <bit>
#include <optional>

#include "findings/schedule.h"
#include "stress/agent/policy/work_budget.h"

namespace coalmine::stress {

// What has been seen at one context. Processes share these.
struct ContextCounts {
  std::atomic<std::uint32_t> hits, births, size_classes;
};

struct Occasion {
  const coalmine_request& request;
  bool under_test;
  bool wants_hot_hits;
  bool is_essential = false;                  // the run would prove nothing without it
  std::optional<coalmine_injection> ordered;  // by a trial, in place of the schedule
};

struct Decision {
  coalmine_injection injection = COALMINE_INJECT_NOTHING;
  Expense expense{};
  bool is_novel_hit = false;
};

enum class Scrutiny { none, spare, sample, novel };

enum class Watched { blocks, suspect_slots, other_slots };

class InjectionPolicy {
 public:
  explicit InjectionPolicy(GrantsSpent& shared) : budget_(shared) {}

  // Call this for every consult, under any schedule.
  void count(const Occasion& consult) {
    ++consults_;
    budget_.earn(consult.under_test);
    is_at_new_place_ = consult.request.visit != 0;
  }
  std::uint64_t consults() const { return consults_; }

  // The next few consults are to count as novel.
  void alert() { alert_until_ = consults_ + 1 + consults_on_alert; }

  [[gnu::always_inline]] Decision decide(const Occasion& consult, ContextCounts& counts) {
    if (consult.under_test && meets_new_size(counts, consult.request.bytes))
      alert_until_ = consults_ + consults_on_alert;
    const std::uint32_t hit = counts.hits.load(std::memory_order_relaxed) + 1;
    if (consult.request.visit != 0 || Schedule::is_novel(hit) || is_alert() || consult.is_essential)
        [[unlikely]]
      return decide_new(consult, counts, hit);
    count_up(counts.hits);
    return consult.under_test && consult.wants_hot_hits ? hot_hit(consult.request.prices) : Decision{};
  }

  // The collection ran. Until then it costs nothing, and a novel hit stays novel.
  void honour(const Decision& decision, ContextCounts& counts) {
    budget_.pay(decision.expense);
    if (decision.is_novel_hit) count_up(counts.hits);
  }

  [[gnu::always_inline]] Scrutiny scrutiny_of_birth(ContextCounts& counts, bool under_test) {
    if (Schedule::is_novel(count_up(counts.births)) || is_alert()) return Scrutiny::novel;
    if (is_at_new_place_ && buy({Purpose::new_place, Priority::low, guard_work})) return Scrutiny::novel;
    const bool is_sampled = under_test ? buy({Purpose::guard, Priority::high, guard_work})
                                       : buy({Purpose::guard, Priority::low, guard_work});
    return is_sampled ? Scrutiny::sample : Scrutiny::none;
  }

  // Pays for a watch, and says for how many accesses to its pages it may last: 0 if there is to be none.
  std::int64_t watch_length(Watched watched);

  void start_afresh() { budget_.start_afresh(); }

 private:
  // A size that a context has not seen means new data, and the next allocations are what would sweep it.
  static constexpr std::uint64_t consults_on_alert = 3;
  static constexpr std::int64_t guard_work = 200;

  // A count that two processes raise at once may lose a step, which only makes a context novel for longer.
  static std::uint32_t count_up(std::atomic<std::uint32_t>& count) {
    const std::uint32_t raised = count.load(std::memory_order_relaxed) + 1;
    count.store(raised, std::memory_order_relaxed);
    return raised;
  }

  static bool meets_new_size(ContextCounts& counts, std::size_t bytes) {
    const std::uint32_t size_class = 1U << (std::bit_width(bytes) % 32);
    return (counts.size_classes.load(std::memory_order_relaxed) & size_class) == 0 &&
           (counts.size_classes.fetch_or(size_class) & size_class) == 0;
  }

  // The cheapest collection, if it can be paid for.
  [[gnu::always_inline]] Decision hot_hit(const coalmine_prices& prices) const {
    const Expense expense{Purpose::hot_hit, Priority::high, prices.young != 0 ? prices.young : prices.full};
    if (!budget_.affords(expense)) return {};
    return {prices.young != 0 ? COALMINE_INJECT_YOUNG : COALMINE_INJECT_FULL, expense};
  }

  [[gnu::always_inline]] bool buy(const Expense& expense) {
    const bool affords = budget_.affords(expense);
    if (affords) budget_.pay(expense);
    return affords;
  }

  Decision decide_new(const Occasion& consult, ContextCounts& counts, std::uint32_t hit) const;
  Decision choose(const Occasion& consult, std::uint32_t hit) const;
  bool is_alert() const { return consults_ < alert_until_; }

  WorkBudget budget_;
  std::uint64_t consults_ = 0;
  std::uint64_t alert_until_ = 0;
  bool is_at_new_place_ = false;
};

}  // namespace coalmine::stress
