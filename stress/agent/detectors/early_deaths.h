// Notices a block that is swept just after its birth by a collection that has never swept one from that
// birthplace. At a hot site, where blocks have no guards, that is what a rare bug looks like.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_set>
#include <utility>

namespace coalmine::stress {

class EarlyDeaths {
 public:
  void born(void* block, std::uint64_t context) {
    blocks_[births_ % blocks_.size()] = block;
    contexts_[births_++ % blocks_.size()] = context;
  }

  bool is_novel(void* block, std::uint64_t collecting_context) {
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (blocks_[i] != block) continue;
      blocks_[i] = nullptr;
      const std::uint64_t pair = contexts_[i] * 31 + collecting_context;
      return std::exchange(recently_seen_[pair >> 58], pair) != pair && seen_.insert(pair).second;
    }
    return false;
  }

 private:
  std::array<void*, 8> blocks_{};
  std::array<std::uint64_t, 8> contexts_{};
  std::size_t births_ = 0;
  std::unordered_set<std::uint64_t> seen_;
  std::array<std::uint64_t, 64> recently_seen_{};
};

}  // namespace coalmine::stress
