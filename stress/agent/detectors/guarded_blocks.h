// Blocks with pages of their own, which are sealed when the block is freed. The processor then stops any
// stale access, in whatever code. Sealed pages hold no memory, and the oldest are given up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "stress/agent/detectors/life.h"
#include "stress/agent/machine/pages.h"

namespace coalmine::stress {

// A module's block may be freed unseen, as it is by libc's own calls. So its pages are a real block of
// malloc's, and only malloc is trusted for its size: the address may have a new owner.
enum class PageSource { kernel, malloc };

class GuardedBlocks {
 public:
  // Tries each way to seal on a block of its own, so faults must already be caught.
  explicit GuardedBlocks(Guarding guarding);

  bool works() const { return method_ != Method::none; }

  // The control: whether a block from this source stops an access once it is sealed.
  bool stops_access(PageSource source);

  // Samples may fill only half the room, which leaves the rest for novel births.
  bool has_room(bool is_sample) const { return live_ < (is_sample ? live_limit_ / 2 : live_limit_); }

  // Null if the system refuses.
  void* allocate(std::size_t size, PageSource source);

  // Null for any other allocator's block.
  Life* life_of(void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    if (address % page_size != 0) return nullptr;
    const auto found = lives_.find(address);
    return found == lives_.end() ? nullptr : &found->second;
  }

  // For any allocator's block.
  std::size_t size_of(void* block);

  // Says whether it could.
  bool seal(void* block);

  // For a forked copy, which need only notice a stale use. To write in the record of a block that it has
  // inherited would copy a page, so such a block is sealed, and its record left as it is.
  void inherit_all() { last_inherited_ = serials_; }
  bool is_inherited(const Life& life) const { return life.serial <= last_inherited_; }
  // False if it was sealed already.
  bool seal_inherited(void* block, const Life& life);

  // The block, live or sealed, whose pages have this address.
  const Life* around(std::uintptr_t address, std::uint64_t& offset) const;
  const Life* with_serial(std::uint32_t serial) const;
  std::uint32_t new_serial() { return ++serials_; }

  // A leak checker would fault on a sealed block of malloc's, and miss the pointers in a live one of the
  // kernel's.
  void prepare_for_leak_checker();

 private:
  enum class Method { guard_regions, mappings, none };

  using Lives = std::map<std::uintptr_t, Life>;
  struct Sealed {
    Lives::iterator entry;
    bool is_region;
  };

  void* take_pages(std::size_t bytes);
  Method seal_pages(void* pages, std::size_t bytes) const;
  void give_up_oldest();

  Method method_ = Method::guard_regions;
  std::size_t live_limit_ = 10'000;
  std::size_t sealed_limit_ = 8'000;
  std::uint32_t serials_ = 0;
  std::uint32_t last_inherited_ = 0;
  std::size_t live_ = 0;
  std::size_t sealed_bytes_ = 0;
  Lives lives_;
  std::deque<Sealed> sealed_;  // oldest first
  std::vector<void*> fresh_pages_;
  std::string copy_for_leak_checker_;
};

}  // namespace coalmine::stress
