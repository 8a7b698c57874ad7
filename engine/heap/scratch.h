// Native working memory. It passes the gate when it grows, and is never charged. The request includes all
// other scratch space, or calls that nest through callbacks could each take the whole of the room.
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
    heap_.scratch_bytes_ -= capacity_ * sizeof(T);
    if (planted(Fault::scratch_leaks_on_unwind) && std::uncaught_exceptions() > 0)
      std::ignore = items_.release();
  }

  // Makes room for this many more. It may collect, and throws MemoryLimitError.
  void reserve_more(std::size_t count) {
    if (count <= capacity_ - size_) return;
    const std::size_t capacity = std::max(size_ + std::min(count, absurd_bytes), 2 * capacity_);
    const std::size_t others = heap_.scratch_bytes_ - capacity_ * sizeof(T);
    heap_.budget().gate(site_, others + bytes_for(capacity, sizeof(T)));
    auto items = std::make_unique_for_overwrite<T[]>(capacity);
    std::copy_n(items_.get(), size_, items.get());
    items_ = std::move(items);
    capacity_ = capacity;
    heap_.scratch_bytes_ = others + capacity * sizeof(T);
  }

  void append(std::span<const T> items) {
    reserve_more(items.size());
    std::copy(items.begin(), items.end(), items_.get() + size_);
    size_ += items.size();
  }
  void push(const T& item) { append({&item, 1}); }
  void pop() { --size_; }

  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) const { return items_[index]; }
  T& back() const { return items_[size_ - 1]; }
  std::span<T> items() const { return {items_.get(), size_}; }

 private:
  Heap& heap_;
  const ConsultSite& site_;
  std::unique_ptr<T[]> items_;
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
