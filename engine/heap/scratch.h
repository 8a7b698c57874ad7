// Native working memory. It passes the gate when it grows, and counts against the ceiling while it is held.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>

#include "engine/heap/roots.h"

namespace coalmine {

template <typename T>
class Scratch {
 public:
  Scratch(Heap& heap, const ConsultSite& site) : heap_(heap), site_(site) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (!planted(Fault::scratch_leaks_on_unwind) || std::uncaught_exceptions() == 0) release();
  }

  // Makes room for this many more. It may collect, and throws MemoryLimitError.
  void reserve_more(std::size_t count) {
    static_assert(alignof(T) <= NativeBlocks::alignment);
    if (count <= capacity_ - size_) return;
    const std::size_t capacity = std::max(size_ + std::min(count, absurd_bytes), 2 * capacity_);
    auto* items =
        static_cast<T*>(heap_.native_blocks().allocate(Path::gate, site_, bytes_for(capacity, sizeof(T))));
    std::uninitialized_move_n(items_, size_, items);
    release();
    items_ = items;
    capacity_ = capacity;
  }

  void append(std::span<const T> items) {
    reserve_more(items.size());
    std::uninitialized_copy(items.begin(), items.end(), items_ + size_);
    size_ += items.size();
  }
  void push(const T& item) { append({&item, 1}); }
  void pop() { std::destroy_at(&items_[--size_]); }

  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) const { return items_[index]; }
  T& back() const { return items_[size_ - 1]; }
  std::span<T> items() const { return {items_, size_}; }

 private:
  void release() {
    std::destroy_n(items_, size_);
    heap_.native_blocks().release(items_);
  }

  Heap& heap_;
  const ConsultSite& site_;
  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

// Scratch space whose values are roots, for what a function reads again after guest code has run.
class RootedList final : public Scratch<Value>, private RootSource {
 public:
  RootedList(Heap& heap, const ConsultSite& growth, const RootSite& root)
      : Scratch(heap, growth), RootSource(heap, RootRank::frame), root_(root) {}

 private:
  void trace(Tracer& tracer) const override { tracer.visit_root(root_, items()); }

  const RootSite& root_;
};

}  // namespace coalmine
