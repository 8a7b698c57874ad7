// Keeps native recursion from overflowing the thread's stack: in the tree executor, and wherever native code
// re-enters the guest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace coalmine {

class NativeStack {
 public:
  // The limit is a count, so that every build stops at the same call. It follows the ceiling, because this
  // memory is not charged. The thread's real stack is checked as well.
  explicit NativeStack(std::size_t ceiling);

  // One level of recursion. Throws RangeError.
  class Level {
   public:
    explicit Level(NativeStack& stack, std::size_t weight = 1)
        : stack_(stack), before_(stack.descend(weight)) {}
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { stack_.return_to(before_); }

   private:
    NativeStack& stack_;
    std::size_t before_;
  };

  // The same by hand, for deep recursion: a destructor in each frame makes unwinding several times slower.
  // Whoever catches an error returns to its own depth.
  std::size_t descend(std::size_t weight = 1) {
    const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (depth_ == 0) measure(here);
    if (depth_ >= max_depth_ || here < lowest_) [[unlikely]]
      overflow();
    return std::exchange(depth_, depth_ + weight);
  }
  void return_to(std::size_t depth) { depth_ = depth; }
  std::size_t depth() const { return depth_; }

  bool has_room_to_spare() const;

 private:
  void measure(std::uintptr_t here);
  [[noreturn]] static void overflow();

  std::size_t depth_ = 0;
  std::size_t max_depth_;
  std::uintptr_t lowest_ = 0;
  std::uintptr_t halfway_ = 0;
};

}  // namespace coalmine
