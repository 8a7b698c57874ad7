// Native recursion: in the tree executor, and wherever native code re-enters the guest. It is charged for the
// stack that it uses, and stopped before the thread's stack overflows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "engine/heap/budget.h"

namespace coalmine {

class NativeStack {
 public:
  // A level is charged this much whatever the compiler made of it, so that every build stops at the same
  // call. The plain build charges the real size if that is more.
  static constexpr std::size_t level_bytes = 448;
  static constexpr std::size_t free_bytes = 112 << 10;

  explicit NativeStack(Heap& heap);

  // Goes down by `weight` levels. It may collect, and throws RangeError.
  class Level {
   public:
    explicit Level(NativeStack& stack, std::size_t weight = 1)
        : stack_(stack), before_(stack.descend(weight)) {}
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() {
      stack_.return_to(before_);
      if (before_ == 0) stack_.shrink();
    }

   private:
    NativeStack& stack_;
    std::size_t before_;
  };

  // The same by hand, for deep recursion: a destructor in each frame makes unwinding several times slower.
  // Whoever catches an error returns to its own depth.
  std::size_t descend(std::size_t weight = 1) {
    const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (depth_ == 0) measure(here);
    if (depth_ + weight > paid_depth_ || here < paid_lowest_) [[unlikely]]
      grow(depth_ + weight, here);
    return std::exchange(depth_, depth_ + weight);
  }
  void return_to(std::size_t depth) { depth_ = depth; }
  std::size_t depth() const { return depth_; }

  // If at most half of the charge is still needed, releases the rest and gives its pages back.
  void shrink() {
    if (charge_.bytes() > 0) release_unused();
  }
  // Whether it is less than half as deep as the thread and the ceiling allow.
  bool has_room_to_spare() const;

 private:
  void measure(std::uintptr_t here);
  void grow(std::size_t depth, std::uintptr_t here);
  void release_unused();
  std::size_t charge_for(std::size_t depth, std::uintptr_t here) const;
  void update_limits();

  std::size_t depth_ = 0;
  std::size_t paid_depth_ = 0;
  std::uintptr_t paid_lowest_ = 0;
  std::uintptr_t base_ = 0;  // where the host entered
  std::uintptr_t lowest_ = 0;
  std::size_t halfway_depth_;
  Charge charge_;
};

}  // namespace coalmine
