// Properties in insertion order. One block holds the entries and, past eight of them, an open-addressed
// index. A deletion leaves a tombstone, which the next rebuild drops. Until then, the first and the last
// of a run of tombstones hold its length, so that a walk can step over it.
#pragma once

#include <cstdint>
#include <span>

#include "engine/heap/heap.h"

namespace coalmine {

class PropertyStore {
 public:
  struct Entry {
    Value key;  // a hole in a tombstone
    Value value;
  };

  std::size_t size() const { return size_; }
  // With tombstones. Any store invalidates it.
  std::span<const Entry> entries() const { return {entries_, end_}; }

  // Calls `visit(key, value)` for each property in order. It must not change the store.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = tombstones_at(0); i < end_; i += 1 + tombstones_at(i + 1))
      visit(entries_[i].key, entries_[i].value);
  }
  // Null if there is no such key.
  const Entry* find(Value key) const;

  // Adds or overwrites. It may collect, roots its own operands, and throws MemoryLimitError having changed
  // nothing.
  void put(Heap& heap, Cell& owner, Value key, Value value);
  // Overwrites an entry that `find` has just returned.
  void overwrite(Heap& heap, Cell& owner, const Entry& entry, Value value);
  // The same as `put`, for a key that `find` has just missed.
  void add(Heap& heap, Cell& owner, Value key, Value value);
  // Returns the value, or a hole if there was none.
  Value remove(Heap& heap, Cell& owner, Value key);

  const void* block() const { return entries_; }
  std::size_t block_bytes() const { return block_bytes_for(capacity_); }

  void trace(Tracer& tracer) const {
    tracer.visit_store(entries_);
    tracer.visit({reinterpret_cast<const Value*>(entries_), std::size_t{2} * end_});
  }

 private:
  static std::size_t block_bytes_for(std::size_t capacity);
  std::uint32_t* index() const { return reinterpret_cast<std::uint32_t*>(entries_ + capacity_); }
  // The length of the run of tombstones that begins or ends here, if any does.
  std::size_t tombstones_at(std::size_t position) const {
    return position < end_ && entries_[position].key.is_hole() ? entries_[position].value.as_integer() : 0;
  }
  void enter_in_index(std::uint32_t hash, std::uint32_t position);
  void make_room(Heap& heap, Cell& owner, Entry pending);

  Entry* entries_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t capacity_ = 0;
  std::uint32_t index_mask_ = 0;  // 0 if there is no index
};

}  // namespace coalmine
