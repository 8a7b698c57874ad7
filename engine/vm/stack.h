// A stack of plain entries. A push expects room: growth is the business of a StackAccount.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace coalmine {

class RawStack {
 public:
  static constexpr std::size_t free_entries = 64;

  explicit RawStack(std::size_t entry_bytes);
  RawStack(const RawStack&) = delete;
  RawStack& operator=(const RawStack&) = delete;
  ~RawStack();

  std::size_t entry_bytes() const { return entry_bytes_; }
  std::size_t used_bytes() const { return top_ - base_; }
  std::size_t capacity_bytes() const { return end_ - base_; }
  // The part of the capacity that counts toward the ceiling.
  std::size_t chargeable_bytes() const { return capacity_bytes() - free_entries * entry_bytes_; }

  // Moves the entries.
  void set_capacity(std::size_t bytes);

 protected:
  char* top_ = nullptr;
  char* end_ = nullptr;
  char* base_ = nullptr;

 private:
  std::size_t entry_bytes_;
};

template <typename T>
class Stack : public RawStack {
 public:
  Stack() : RawStack(sizeof(T)) {}

  bool has_room(std::size_t count) const {
    return count * sizeof(T) <= static_cast<std::size_t>(end_ - top_);
  }
  bool is_full() const { return top_ == end_; }
  std::uint32_t size() const { return used_bytes() / sizeof(T); }

  // One past the last entry. It is good until the stack next grows or shrinks.
  T* top() const { return reinterpret_cast<T*>(top_); }
  T& back() const { return top()[-1]; }
  T& operator[](std::size_t index) const { return reinterpret_cast<T*>(base_)[index]; }
  std::span<T> entries() const { return {reinterpret_cast<T*>(base_), top()}; }

  void push(const T& entry) { *extend(1) = entry; }
  T pop() {
    drop(1);
    return *top();
  }
  // Returns the first of the new entries, which are not initialised.
  T* extend(std::size_t count) {
    T* first = top();
    top_ += count * sizeof(T);
    return first;
  }
  void drop(std::size_t count) { top_ -= count * sizeof(T); }
  void truncate(std::size_t count) { top_ = base_ + count * sizeof(T); }
};

}  // namespace coalmine
