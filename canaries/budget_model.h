// The budget's rules, stated apart from the engine: when a request has the right to a collection, and when a
// collection is one too many. The oracles and the properties both hold the engine to this.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "engine/heap/space.h"

namespace coalmine {

class BudgetModel {
 public:
  enum class Answer { too_large, floor, collect };

  explicit BudgetModel(std::size_t ceiling) : ceiling_(ceiling) {}

  bool has_floor() const { return has_floor_; }
  bool floor_rules_out(std::size_t bytes, bool needs_block) const {
    return has_floor_ && (survivors_ + bytes > ceiling_ || !vacancy_.admits(bytes, needs_block));
  }

  // What is due to a request that does not fit. Ask once for each.
  Answer last_resort(std::size_t bytes, bool needs_block) {
    if (bytes > ceiling_) return Answer::too_large;
    if (!floor_rules_out(bytes, needs_block)) {
      retries_ = 0;
      return Answer::collect;
    }
    return guest_ran_ && std::has_single_bit(++retries_) ? Answer::collect : Answer::floor;
  }

  // After `collected`, when that did not make room.
  void last_resort_failed(const Vacancy& vacancy) {
    has_floor_ = true;
    guest_ran_ = false;
    vacancy_ = vacancy;
  }

  void collected(std::size_t used) {
    survivors_ = used;
    has_floor_ = false;
  }
  void released(std::size_t used) {
    if (used < survivors_) collected(used);
  }
  void guest_ran() { guest_ran_ = true; }

  bool checkpoint_may_collect(std::size_t used) const {
    std::size_t reserve = std::clamp<std::size_t>(ceiling_ / 8, 16 << 10, 16 << 20);
    if (reserve >= ceiling_) reserve = ceiling_ / 2;
    if (survivors_ + reserve < ceiling_) return used + reserve > ceiling_;
    return used > (survivors_ + ceiling_) / 2;
  }

  // The engine may wait longer than this, but no less.
  bool threshold_may_collect(std::size_t used_with_request) const {
    return used_with_request > survivors_ + std::max<std::size_t>(4 << 10, survivors_ / 32);
  }

  // Of pages and external bytes together.
  std::size_t max_footprint() const { return ceiling_ + ceiling_ / 4 - ceiling_ / 64 + (400 << 10); }
  std::size_t page_bytes() const {
    if (ceiling_ >= 2 << 20) return 32 << 10;
    return ceiling_ >= 512 << 10 ? 20 << 10 : 12 << 10;
  }

 private:
  std::size_t ceiling_;
  std::size_t survivors_ = 0;  // which is the floor, while there is one
  Vacancy vacancy_;            // at the floor
  std::uint64_t retries_ = 0;
  bool has_floor_ = false;
  bool guest_ran_ = false;
};

}  // namespace coalmine
