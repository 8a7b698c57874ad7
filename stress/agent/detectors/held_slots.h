// Slots in a runtime's own pages. One that an injected collection sweeps is overwritten and held back from
// reuse for the next few collections.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "stress/agent/detectors/life.h"

namespace coalmine::stress {

struct HeldSlot {
  std::uintptr_t start;
  std::size_t size;
  std::uint64_t collection;  // the one that swept it
  bool is_suspect;
};

class HeldSlots {
 public:
  static constexpr std::size_t most_held = 512;

  explicit HeldSlots(Guarding guarding) : limit_(guarding == Guarding::all ? 250'000 : 10'000) {}

  bool has_room(bool is_sample) const { return lives_.size() < (is_sample ? limit_ / 2 : limit_); }
  Life& follow(void* slot) { return lives_[reinterpret_cast<std::uintptr_t>(slot)]; }
  Life* life_of(void* slot);
  const Life* around(std::uintptr_t address, std::uint64_t& offset) const;  // slow
  const Life* with_serial(std::uint32_t serial) const { return newest_with_serial(lives_, serial); }
  void forget(void* slot);

  // Says whether there was room.
  bool hold(void* slot, std::size_t size, bool is_suspect);

  // For a page of slots that is being freed. Says whether any were held.
  bool let_go_within(void* block, std::size_t size);

  // A collection that the runtime needed ends every hold: it may have no other slots left.
  void begin_collection(bool is_injected);
  bool has_new_suspect() const;
  bool is_held(void* slot) const;
  const std::vector<HeldSlot>& held() const { return held_; }

 private:
  const std::size_t limit_;
  std::unordered_map<std::uintptr_t, Life> lives_;
  std::vector<HeldSlot> held_;
  std::uint64_t collections_ = 0;
};

}  // namespace coalmine::stress
