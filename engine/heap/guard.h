// The checked build's red zones and quarantine. Space places and marks every block exactly as in the plain
// build, so both refuse at the same request. The block's contents, though, live here, between red zones, and
// stay poisoned after its slot is reused.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/heap/faults.h"
#include "engine/heap/page.h"
#include "engine/heap/page_pool.h"

namespace coalmine {

enum class Use {
  read,
  stored,
  returned,
  thrown,
  traced,
  passed,         // to a function that roots its own operands, which has just begun
  pending_owner,  // these three by a store that has just passed the gate, and saw them alive before it
  pending_key,
  pending_value,
};

// The record that precedes a block's first red zone.
struct Block {
  static constexpr std::size_t red_zone_bytes = 16;

  static Block& of(const void* body) {
    return *reinterpret_cast<Block*>(reinterpret_cast<std::uintptr_t>(body) - red_zone_bytes - sizeof(Block));
  }
  // The small block that contains this address.
  static Block& around(const void* address);

  char* body() const { return const_cast<char*>(reinterpret_cast<const char*>(this + 1)) + red_zone_bytes; }
  std::size_t counted_bytes() const { return is_control ? 0 : real_size(bytes); }

  Heap* heap = nullptr;
  void* slot = nullptr;
  Block* next = nullptr;  // in the quarantine
  std::size_t bytes = 0;
  std::uint32_t serial = 0;
  std::uint32_t live_index = 0;
  std::uint32_t birth = 0;  // these three are the seam's to fill
  std::uint32_t death = 0;
  std::uint32_t visit = 0;
  std::uint16_t type = 0;  // 0 for a store's block
  bool is_control : 1 = false;
  bool swept : 1 = false;
  bool reports_uses = false;  // it is swept or watched
};

// For a swept block, tells the seam and throws IntegrityFault. For a watched one, tells the watcher.
[[gnu::cold]] void report_use(const Block& block, Use use);
// Only tells the watcher.
[[gnu::cold]] void report_load(const Block& block) noexcept;

// Where a block's mark bit is found.
inline const void* slot_of(const void* body) { return checked_build ? Block::of(body).slot : body; }

// The other way. In the checked build, a slot holds nothing but the address of its block.
inline const void* body_in(const void* slot) {
  return checked_build ? *static_cast<void* const*>(slot) : slot;
}

inline bool is_marked(const void* body) {
  if (checked_build && Block::of(body).swept) return false;  // its slot may be another's by now
  const void* slot = slot_of(body);
  return Page::of(slot).is_marked(Page::of(slot).index_of(slot));
}

class Guard {
 public:
  explicit Guard(PagePool& pool);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  Block& admit(const Block& record);
  void retire(Block& block);
  // Retires every unmarked block, and notes `death` in each.
  void sweep(bool full, std::uint32_t death);

  // Every block that still has its record, swept or not.
  std::vector<Block*> blocks() const;
  // Counted here, apart from the budget's own figure.
  std::size_t live_bytes() const { return live_bytes_; }
  std::uint64_t blocks_swept() const { return blocks_swept_; }
  // The guard is calling malloc or free, for memory that the plain build does not have.
  bool is_at_work() const { return is_at_work_; }

 private:
  struct Shelf {
    char* next = nullptr;
    char* end = nullptr;
    Block* free = nullptr;
  };

  void* find_room(std::size_t bytes);
  void leave_quarantine();

  PagePool& pool_;
  std::array<Shelf, large_class> shelves_{};
  std::vector<char*> pages_;
  std::vector<Block*> live_;  // old, then young; null where one was retired early
  std::size_t old_count_ = 0;
  Block* oldest_ = nullptr;
  Block* newest_ = nullptr;
  std::size_t quarantined_bytes_ = 0;
  std::size_t live_bytes_ = 0;
  std::uint64_t blocks_swept_ = 0;
  std::uint32_t serials_ = 0;
  volatile bool is_at_work_ = false;  // read by a hook in malloc, which the compiler cannot know
};

}  // namespace coalmine
