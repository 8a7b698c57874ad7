// A page holds blocks of one size class and their mark bits. A large block has a mapping to itself, which
// begins with the same header. Marks are sticky: a marked block is old, and an unmarked slot is young or
// free.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace coalmine {

class Heap;

struct Page {
  static constexpr std::size_t bytes = 32 << 10;
  static constexpr std::size_t header_bytes = 320;
  static constexpr std::size_t usable_bytes = bytes - header_bytes;

  static Page& of(const void* slot) {
    return *reinterpret_cast<Page*>(reinterpret_cast<std::uintptr_t>(slot) & ~(bytes - 1));
  }

  char* slot(std::size_t index) { return reinterpret_cast<char*>(this) + header_bytes + index * block_bytes; }
  // Any address inside a small block will do.
  std::size_t index_of(const void* address) const {
    return (reinterpret_cast<std::uintptr_t>(address) % bytes - header_bytes) * reciprocal >> 32;
  }

  bool is_marked(std::size_t index) const { return (marks[index / 64] >> index % 64 & 1) != 0; }
  void flip_mark(std::size_t index) { marks[index / 64] ^= std::uint64_t{1} << index % 64; }

  Heap* heap = nullptr;
  Page* next = nullptr;
  Page* previous = nullptr;  // large blocks only
  std::size_t block_bytes = 0;
  std::uint32_t reciprocal = 0;  // of block_bytes, in 32-bit fixed point
  std::uint16_t slots = 1;
  std::uint16_t old_blocks = 0;
  std::uint32_t size_class = 0;
  std::array<std::uint16_t, 2> first_listed{};  // these two are CellList's
  std::array<Page*, 2> next_listed{};
  std::array<std::uint64_t, 32> marks{};
};
static_assert(sizeof(Page) <= Page::header_bytes);

// Past 128 bytes, each size is stretched until its blocks fill the page.
inline constexpr auto class_sizes = [] {
  std::array<std::uint32_t, 33> sizes{16,   24,   32,   40,   48,   56,   64,   80,   96,   112,  128,
                                      160,  192,  224,  256,  320,  384,  448,  512,  640,  768,  896,
                                      1024, 1280, 1536, 1792, 2048, 2560, 3072, 4096, 5120, 6144, 8112};
  for (std::uint32_t& size : sizes) {
    if (size > 128) size = Page::usable_bytes / (Page::usable_bytes / size) / 8 * 8;
  }
  return sizes;
}();
inline constexpr std::uint32_t large_class = class_sizes.size();
inline constexpr std::size_t max_small_bytes = class_sizes.back();
inline constexpr std::size_t system_page_bytes = 4096;

inline constexpr auto class_by_words = [] {
  std::array<std::uint8_t, max_small_bytes / 8 + 1> classes{};
  for (std::size_t words = 0; words < classes.size(); ++words) {
    classes[words] =
        std::lower_bound(class_sizes.begin(), class_sizes.end(), words * 8) - class_sizes.begin();
  }
  return classes;
}();

constexpr std::uint32_t size_class_of(std::size_t bytes) {
  return bytes <= max_small_bytes ? class_by_words[(bytes + 7) / 8] : large_class;
}

// Sums and products of sizes stop here, far above any ceiling, so that an overflow is an ordinary refusal.
inline constexpr std::size_t absurd_bytes = SIZE_MAX / 4 + 1;
constexpr std::size_t bytes_for(std::size_t count, std::size_t each) {
  return count >= absurd_bytes / each ? absurd_bytes : count * each;
}

// What a block of this size counts toward the ceiling.
constexpr std::size_t real_size(std::size_t bytes) {
  if (bytes <= max_small_bytes) return class_sizes[size_class_of(bytes)];
  if (bytes >= absurd_bytes) return absurd_bytes;
  return (bytes + Page::header_bytes + system_page_bytes - 1) / system_page_bytes * system_page_bytes;
}

}  // namespace coalmine
