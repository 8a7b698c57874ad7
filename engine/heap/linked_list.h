// A list whose links lie in its items, so that it needs no memory of its own.
#pragma once

#include <cstddef>

namespace coalmine {

template <typename T>
struct ListLinks {
  T* previous = nullptr;
  T* next = nullptr;
};

template <typename T, ListLinks<T> T::* links>
class LinkedList {
 public:
  class Iterator {
   public:
    explicit Iterator(T* item) : item_(item) {}
    T& operator*() const { return *item_; }
    void operator++() { item_ = (item_->*links).next; }
    bool operator==(const Iterator&) const = default;

   private:
    T* item_;
  };

  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return Iterator(nullptr); }
  // These four give null where the list ends.
  T* first() const { return first_; }
  T* last() const { return last_; }
  static T* before(const T& item) { return (item.*links).previous; }
  static T* after(const T& item) { return (item.*links).next; }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  bool contains(const T& item) const { return before(item) != nullptr || first_ == &item; }

  void append(T& item) {
    item.*links = {.previous = last_};
    (last_ != nullptr ? (last_->*links).next : first_) = &item;
    last_ = &item;
    ++size_;
  }
  void remove(T& item) {
    const auto [previous, next] = item.*links;
    (previous != nullptr ? (previous->*links).next : first_) = next;
    (next != nullptr ? (next->*links).previous : last_) = previous;
    item.*links = {};
    --size_;
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace coalmine
