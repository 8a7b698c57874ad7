#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <vector>

namespace coalmine::stress {

// Pages of memory, each known by any address in it. A process's lie in a few regions.
class PageSet {
 public:
  void add(const void* address) {
    Pages* pages = region_of(address);
    if (pages == nullptr)
      pages =
          regions_.emplace_back(page_of(address) / pages_in_region, std::make_unique<Pages>()).second.get();
    (*pages)[page_of(address) % pages_in_region] = true;
  }

  bool contains(const void* address) const {
    const Pages* pages = region_of(address);
    return pages != nullptr && (*pages)[page_of(address) % pages_in_region];
  }

 private:
  static constexpr std::size_t pages_in_region = 1 << 16;
  using Pages = std::bitset<pages_in_region>;

  static std::uintptr_t page_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) >> 12;
  }

  Pages* region_of(const void* address) const {
    for (const auto& [number, pages] : regions_) {
      if (number == page_of(address) / pages_in_region) return pages.get();
    }
    return nullptr;
  }

  std::vector<std::pair<std::uintptr_t, std::unique_ptr<Pages>>> regions_;
};

}  // namespace coalmine::stress
