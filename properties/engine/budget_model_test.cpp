#include "canaries/budget_model.h"
#include "properties/support/native_heap.h"
#include "properties/support/script.h"
#include "properties/support/steps.h"

namespace coalmine {
namespace {

// The budget beside its model, and beside a plain count of what is live and what is garbage.
class BudgetMachine {
 public:
  enum Action { charge, gate, make, drop, release, guest_runs, collect, actions };

  void take(const Step& step) {
    // Few sizes, so that requests repeat; most lie within a byte of what fits before or after a collection.
    const std::array<std::size_t, 6> sizes{ceiling - used(), ceiling - live_, ceiling, 100, 1000, 3000};
    const std::size_t bytes =
        std::max<std::size_t>(sizes[step.first % sizes.size()] + step.second % 3, 2) - 1;
    switch (step.action) {
      case charge:
        return request(bytes, bytes, [&] {
          auto held = std::make_unique<Charge>(test_.heap);
          held->add(test_site, bytes);
          charges_.push_back(std::move(held));
        });
      case gate: return request(bytes, 0, [&] { test_.budget.gate(test_site, bytes); });
      case make:
        return request(cell_bytes, cell_bytes,
                       [&] { cells_.emplace_back(test_.heap, test_root, test_.string(cell_bytes - 16)); });
      case drop:
        if (cells_.empty()) return;
        cells_.pop_back();
        live_ -= cell_bytes;
        garbage_ += cell_bytes;
        return;
      case release:
        if (charges_.empty()) return;
        live_ -= charges_.front()->bytes();
        charges_.pop_front();
        return model_.released(used());
      case guest_runs: test_.budget.guest_ran(); return model_.guest_ran();
      default: test_.heap.collect(); return collected();
    }
  }

  void check() const {
    ASSERT_EQ(test_.budget.used(), used());
    ASSERT_EQ(test_.walks(), walks_);
  }

 private:
  static constexpr std::size_t ceiling = 8 * KiB;
  static constexpr std::size_t cell_bytes = real_size(1000);

  std::size_t used() const { return live_ + garbage_; }
  void collected() {
    garbage_ = 0;
    ++walks_;
    model_.collected(used());
  }

  std::string_view due_to(std::size_t bytes) {
    if (used() + bytes <= ceiling) return "granted";
    const BudgetModel::Answer answer = model_.last_resort(bytes, false);
    if (answer != BudgetModel::Answer::collect)
      return answer == BudgetModel::Answer::floor ? "floor" : "too-large";
    collected();
    if (used() + bytes <= ceiling) return "granted";
    model_.last_resort_failed({.bytes = model_.max_footprint() - used()});
    return "live-set";
  }

  void request(std::size_t bytes, std::size_t kept, const std::function<void()>& ask) {
    const std::optional<Refusal> refusal = refusal_of(ask);
    EXPECT_EQ(refusal ? name_of(refusal->reason) : "granted", due_to(bytes));
    if (!refusal) live_ += kept;
  }

  NativeHeap test_{ceiling};
  std::deque<std::unique_ptr<Charge>> charges_;
  std::deque<Persistent> cells_;
  BudgetModel model_{ceiling};
  std::size_t live_ = 0;
  std::size_t garbage_ = 0;
  std::uint64_t walks_ = 0;
};

TEST(BudgetModel, GivesEveryAnswerAndEveryCollectionThatTheBudgetDoes) {
  for_all_steps(BudgetMachine::actions, [](Steps steps) {
    BudgetMachine machine;
    for (const Step& step : steps) {
      machine.take(step);
      machine.check();
    }
  });
}

}  // namespace
}  // namespace coalmine
