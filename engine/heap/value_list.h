// The list behind the nursery and the root frames. A push is on every allocation's path, and std::vector's is
// too large to be inlined there. It cannot collect or throw, so a growth is paid for at the next charge.
#pragma once

#include <cstddef>
#include <span>

#include "engine/heap/value.h"

namespace coalmine {

class Budget;

class ValueList {
 public:
  static constexpr std::size_t free_entries = 1024;

  explicit ValueList(Budget& budget);
  ValueList(const ValueList&) = delete;
  ValueList& operator=(const ValueList&) = delete;
  ~ValueList();

  // There is always room for one more. It hands the value back, so that a caller need not save it around a
  // growth.
  Value push(Value value) {
    const std::size_t index = size_;
    const bool fills = index + 1 == capacity_;
    size_ = index + 1;
    values_[index] = value;
    return fills ? grow(value) : value;
  }
  void truncate(std::size_t size) { size_ = size; }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  std::span<Value> values() const { return {values_, size_}; }

  // The part of the capacity that counts toward the ceiling.
  std::size_t chargeable_bytes() const {
    return capacity_ > free_entries ? (capacity_ - free_entries) * sizeof(Value) : 0;
  }
  // Gives up that part, if the list is less than half full.
  void shrink();

 private:
  [[gnu::cold]] Value grow(Value pushed);
  void set_capacity(std::size_t entries);

  Value* values_;
  std::size_t size_ = 0;  // not a pointer: each native call saves and restores it
  std::size_t capacity_ = 32;
  Budget& budget_;
};

}  // namespace coalmine
