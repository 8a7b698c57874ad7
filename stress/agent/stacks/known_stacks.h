// Stacks that have been walked before. To check that the same return addresses lie in the same places takes a
// fraction of the time of a walk, in which each step has to wait for the last.
#pragma once

#include <algorithm>
#include <memory>

#include "stress/agent/stacks/unwinder.h"

namespace coalmine::stress {

struct StackContext;

class KnownStacks {
 public:
  struct Stack {
    struct Word {
      const std::uintptr_t* place;
      std::uintptr_t value;
    };

    std::uintptr_t sp, pc;
    std::uint64_t hash;
    StackContext* context;  // the latest that it had
    std::size_t count;      // more than fit, if it is too deep to keep
    std::array<Word, 28> words;

    void add(const Caller& at) {
      if (count++ < words.size())
        words[count - 1] = {reinterpret_cast<const std::uintptr_t*>(at.sp) - 1, at.pc};
    }

    // In order, since a place is known to be in the stack only if the frames before it are the same.
    bool is_at(const Caller& caller) const {
      if (sp != caller.sp || pc != caller.pc || count > words.size()) return false;
#pragma GCC unroll 4
      for (const Word& word : std::span(words).first(count)) {
        if (*word.place != word.value) return false;
      }
      return true;
    }
  };

  [[gnu::always_inline]] Stack* find(const Caller& caller) {
    Set& set = set_of(caller);
    if (set.misses >= most_misses) return nullptr;
#pragma GCC unroll 1
    for (const std::unique_ptr<Stack>& stack : set.stacks) {
      if (stack == nullptr) break;
      if (!stack->is_at(caller)) continue;
      if (set.misses > 0) [[unlikely]]
        --set.misses;
      return stack.get();
    }
    return nullptr;
  }

  // For one that was not found, in place of the oldest of its set. Null if it is not worth keeping: in
  // recursive code few stacks come again, so a set that keeps missing rests for a while.
  Stack* begin(const Caller& caller) {
    Set& set = set_of(caller);
    if (++set.misses == most_misses + rest) set.misses = most_misses / 2;
    if (set.misses >= most_misses) return nullptr;
    std::rotate(set.stacks.begin(), set.stacks.end() - 1, set.stacks.end());
    if (set.stacks.front() == nullptr) set.stacks.front() = std::make_unique<Stack>();
    Stack& stack = *set.stacks.front();
    stack.sp = caller.sp, stack.pc = caller.pc, stack.count = 0;
    return &stack;
  }

  void clear() { sets_ = {}; }

 private:
  static constexpr std::uint64_t most_misses = 32;
  static constexpr std::uint64_t rest = 2048;

  struct Set {
    std::uint64_t misses;
    std::array<std::unique_ptr<Stack>, 7> stacks;
  };

  Set& set_of(const Caller& caller) {
    return sets_[(caller.sp ^ caller.pc << 20) * 0x9e3779b97f4a7c15 >> 57];
  }

  std::array<Set, 128> sets_{};
};

}  // namespace coalmine::stress
