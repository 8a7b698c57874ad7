// What a fresh block holds, so that a field that is followed before it is set faults, and says where it lay.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

namespace coalmine::stress {

constexpr std::uint32_t junk_serials = 1 << 20;

// A word of junk is an address in the kernel's half: a mark, a block's serial number, and the word's place.
// Its low bits are aligned, lie mid-page so that a field's offset changes nothing above them, and look like a
// collectable value's tag.
struct Junk {
  static constexpr std::uintptr_t mark = 0xffffa00000000848;
  static constexpr std::size_t places = 1 << 12;

  std::uint32_t serial;  // 0 for a block that has no record
  std::size_t offset;

  std::uintptr_t word() const {
    return mark | std::uintptr_t{serial % junk_serials} << 24 | offset / sizeof mark % places << 12;
  }

  // A runtime that keeps tags in the top bits will have cleared some.
  static std::optional<Junk> in(std::uintptr_t word) {
    if ((word >> 44 & 0x3f) != (mark >> 44 & 0x3f)) return std::nullopt;
    return Junk{static_cast<std::uint32_t>(word >> 24) % junk_serials, (word >> 12) % places * sizeof mark};
  }
};

// For the start of a small block that has no record.
inline constexpr auto plain_junk = [] {
  std::array<std::uintptr_t, 32> words{};
  words.fill(Junk::mark);
  return words;
}();

// Fills the bytes from `from` on. The tail of a huge block is left alone: the program may never touch it.
inline void fill_with_junk(void* block, std::size_t from, std::size_t size, std::uint32_t serial) {
  auto* bytes = static_cast<char*>(block);
  const std::size_t end = std::min(size, from + Junk::places * sizeof Junk::mark);
  std::size_t offset = std::min(end, (from + sizeof Junk::mark - 1) / sizeof Junk::mark * sizeof Junk::mark);
  for (std::size_t i = from; i < offset; ++i) bytes[i] = static_cast<char>(Junk::mark);
  for (; offset + sizeof Junk::mark <= end; offset += sizeof Junk::mark) {
    const std::uintptr_t word = serial != 0 ? Junk{serial, offset}.word() : Junk::mark;
    std::memcpy(bytes + offset, &word, sizeof word);
  }
  for (; offset < end; ++offset) bytes[offset] = static_cast<char>(Junk::mark);
}

}  // namespace coalmine::stress
