// Bounds what stress costs, by counted work and never by time, so that a run repeats. The unit is the work of
// marking one small object.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace coalmine::stress {

// Each has a budget of its own, or the work that is always on offer would starve the work that is rare.
enum class Purpose { first_hit, novel_hit, hot_hit, new_place, guard, block_watch, slot_watch, count };

struct Terms {
  std::int64_t grant;   // for the whole run: it covers a small test in full
  std::int64_t income;  // from every four consults: it keeps a long run in proportion
};

constexpr Terms terms_of(Purpose purpose) {
  switch (purpose) {
    // Most bugs show on the first hit, so a large heap must still afford hundreds of them.
    case Purpose::first_hit: return {40'000'000, 4};
    // The next few hits bring other data to the same code. A bug that needs rare data needs a collection at
    // every hit: this is enough for some 400,000 young ones.
    case Purpose::novel_hit:
    case Purpose::hot_hit: return {6'000'000, 8};
    // Script code that runs for the first time, while a module may be keeping a pointer.
    case Purpose::new_place: return {12'000'000, 32};
    // Beyond novel births, 10,000 blocks and then one in 270: each costs two system calls and a page fault.
    case Purpose::guard: return {2'000'000, 3};
    // Guards catch most stale blocks, so twenty watches are enough for the rest.
    case Purpose::block_watch: return {2'400'000, 1};
    // Slots have no guards: a watch is all that can stop at their use.
    default: return {60'000'000, 12};
  }
}

// Low is for what seldom finds a bug: trusted code, and slots that nothing makes suspect. It gets a quarter.
enum class Priority { high, low };

struct Expense {
  Purpose purpose;
  Priority priority;
  std::int64_t work;

  std::size_t account() const { return 2 * static_cast<std::size_t>(purpose) + static_cast<int>(priority); }
};

constexpr std::size_t account_count = 2 * static_cast<std::size_t>(Purpose::count);
using GrantsSpent = std::array<std::atomic<std::int64_t>, account_count>;

class WorkBudget {
 public:
  explicit WorkBudget(GrantsSpent& shared) : grants_spent_(&shared) {}

  void earn(bool under_test) {
    ++consults_;
    consults_under_test_ += under_test ? 1 : 0;
  }

  // The most that one expense of this kind could be.
  std::int64_t left(const Expense& kind) const {
    const std::int64_t grant = share_of(terms_of(kind.purpose).grant, kind);
    return std::max(savings(kind), grant - (*grants_spent_)[kind.account()].load(std::memory_order_relaxed));
  }

  bool affords(const Expense& expense) const { return expense.work != 0 && expense.work <= left(expense); }

  void pay(const Expense& expense) {
    if (expense.work <= savings(expense)) {
      spent_[expense.account()] += expense.work;
    } else {
      // If two processes pay at once, one may get its work for nothing.
      auto& spent = (*grants_spent_)[expense.account()];
      spent.store(spent.load(std::memory_order_relaxed) + expense.work, std::memory_order_relaxed);
    }
  }

  // A forked child must not spend its parent's savings again.
  void start_afresh() { *this = WorkBudget(*grants_spent_); }

 private:
  // So that the last process of a long suite, which finds the grant spent, is still checked.
  static constexpr std::int64_t processes_per_grant = 1000;

  static std::int64_t share_of(std::int64_t work, const Expense& kind) {
    return work >> (kind.priority == Priority::high ? 0 : 2);
  }

  std::int64_t savings(const Expense& kind) const {
    const auto [grant, income] = terms_of(kind.purpose);
    const std::int64_t consults = kind.priority == Priority::high ? consults_under_test_ : consults_;
    return share_of(grant / processes_per_grant + income * consults / 4, kind) - spent_[kind.account()];
  }

  GrantsSpent* grants_spent_;
  std::int64_t consults_ = 0;
  std::int64_t consults_under_test_ = 0;
  std::array<std::int64_t, account_count> spent_{};
};

}  // namespace coalmine::stress
