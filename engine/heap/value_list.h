// The list behind the nursery, the root frames and the mark stack. A push is on every allocation's path, and
// std::vector's is too large to be inlined there.
#pragma once

#include <cstddef>
#include <span>

#include "engine/heap/value.h"

namespace coalmine {

class ValueList {
 public:
  ValueList() { grow({}); }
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
  Value pop() { return values_[--size_]; }
  void truncate(std::size_t size) { size_ = size; }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  std::span<Value> values() const { return {values_, size_}; }

 private:
  [[gnu::cold]] Value grow(Value pushed);

  Value* values_ = nullptr;
  std::size_t size_ = 0;  // not a pointer: each native call saves and restores it
  std::size_t capacity_ = 0;
};

}  // namespace coalmine
