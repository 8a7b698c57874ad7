// What a run holds from malloc and new must be covered by its charges, apart from a fixed allowance.
#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>

#include "canaries/backtrace.h"
#include "engine/vm/runtime.h"
#include "findings/finding.h"

namespace coalmine {

class MallocOracle {
 public:
  // To find the largest holder, it must keep a record of every allocation.
  enum class Blame { last_allocation, largest_holder };

  struct Overrun {
    Finding finding() const;

    std::size_t held = 0;
    std::size_t charged = 0;
    const Expr* call = nullptr;
    Backtrace stack{};
  };

  MallocOracle(Blame blame, bool with_stacks) : blame_(blame), with_stacks_(with_stacks) {}
  MallocOracle(const MallocOracle&) = delete;
  MallocOracle& operator=(const MallocOracle&) = delete;
  ~MallocOracle() { stop_watching(); }

  // It counts this thread's allocations from here on, until it is stopped or sees an overrun.
  void watch(Runtime& runtime, const PagePool& pages);
  void stop_watching();
  const std::optional<Overrun>& overrun() const { return overrun_; }

 private:
  struct Allocation {
    std::size_t bytes;
    const Expr* call;
    Backtrace stack;
  };

  void allocated(const void* memory, std::size_t bytes);
  void freed(const void* memory);
  std::size_t allowance() const;
  const Allocation& of_largest_holder() const;

  static inline thread_local MallocOracle* watching_ = nullptr;

  Blame blame_;
  bool with_stacks_;
  Runtime* runtime_ = nullptr;
  const PagePool* pages_ = nullptr;
  std::size_t held_ = 0;
  std::unordered_map<const void*, Allocation> allocations_;
  std::optional<Overrun> overrun_;
};

}  // namespace coalmine
