// Freed blocks that had no guard. They are overwritten, so that a stale read goes wrong, and kept from reuse
// for a while, so that a stale write shows.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "stress/agent/detectors/block_pool.h"

namespace coalmine::stress {

// Eight of these bytes are no valid pointer, and the odd value has most runtimes' tag bits set.
constexpr unsigned char scribble_byte = 0xdb;

// The tail of a huge block is left alone: the program may never have touched it.
inline void scribble(void* block, std::size_t size) {
  std::memset(block, scribble_byte, std::min<std::size_t>(size, 1 << 20));
}

inline bool is_scribbled(const void* block, std::size_t size) {
  const auto* bytes = static_cast<const unsigned char*>(block);
  size = std::min<std::size_t>(size, 1 << 20);
  return size == 0 || (bytes[0] == scribble_byte && std::memcmp(bytes, bytes + 1, size - 1) == 0);
}

class Quarantine {
 public:
  bool is_full() const { return next_ - oldest_ == ring_.size() || bytes_ > bytes_limit; }
  bool is_empty() const { return next_ == oldest_; }
  std::uintptr_t oldest() const {
    return reinterpret_cast<std::uintptr_t>(ring_[oldest_ % ring_.size()].block);
  }

  void admit(void* block, std::size_t size) {
    scribble(block, size);
    ring_[next_++ % ring_.size()] = {block, size};
    bytes_ += size;
  }

  // Says whether it was untouched.
  bool release_oldest(BlockPool& pool) {
    const Entry entry = ring_[oldest_++ % ring_.size()];
    const bool untouched = is_scribbled(entry.block, entry.size);
    bytes_ -= entry.size;
    const auto* ahead = static_cast<const char*>(ring_[(oldest_ + 4) % ring_.size()].block);
    __builtin_prefetch(ahead - 8);
    __builtin_prefetch(ahead + 56);
    BlockPool::holds(entry.block) ? pool.release(entry.block) : std::free(entry.block);
    return untouched;
  }

 private:
  struct Entry {
    void* block;
    std::size_t size;
  };
  static constexpr std::size_t bytes_limit = 4 << 20;

  std::array<Entry, 4096> ring_;
  std::size_t oldest_ = 0;
  std::size_t next_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace coalmine::stress
