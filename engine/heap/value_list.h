// The list behind the nursery, the root frames and the mark stack. A push is on every allocation's path, and
// std::vector's is too large to be inlined there.
#pragma once

#include <cstddef>
#include <span>

#include "engine/heap/value.h"

namespace coalmine {

class ValueList {
 public:
  ValueList() = default;
  ValueList(const ValueList&) = delete;
  ValueList& operator=(const ValueList&) = delete;
  ~ValueList();

  void push(Value value) {
    if (top_ == end_) [[unlikely]]
      grow();
    *top_++ = value;
  }
  Value pop() { return *--top_; }
  void truncate(std::size_t size) { top_ = base_ + size; }

  bool empty() const { return top_ == base_; }
  std::size_t size() const { return top_ - base_; }
  std::span<Value> values() const { return {base_, top_}; }

 private:
  [[gnu::cold]] void grow();

  Value* top_ = nullptr;
  Value* end_ = nullptr;
  Value* base_ = nullptr;
};

}  // namespace coalmine
