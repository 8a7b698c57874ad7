// Immutable bytes. A string of up to eight takes one 16-byte block, which is what keeps properties small.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "engine/heap/heap.h"

namespace coalmine {

class String : public Cell {
 public:
  static constexpr std::string_view type_name = "string";

  // The text must not be swept by the collection that this may run.
  static String& make(Heap& heap, std::string_view text);
  // For the caller to fill through `data()`, before the string is used.
  static String& make_unfilled(Heap& heap, std::size_t size);

  std::size_t size() const {
    std::size_t size = short_size();
    if (size == long_marker) std::memcpy(&size, this + 1, sizeof size);
    return size;
  }
  char* data() { return reinterpret_cast<char*>(this + 1) + size_field_bytes(short_size()); }
  std::string_view text() const { return {const_cast<String*>(this)->data(), size()}; }
  std::uint32_t hash() const { return hash_ != 0 ? hash_ : compute_hash(); }

 private:
  friend class Heap;
  static constexpr std::size_t long_marker = 255;  // the size then precedes the bytes

  static constexpr std::size_t size_field_bytes(std::size_t size) {
    return size < long_marker ? 0 : sizeof size;
  }
  explicit String(std::size_t size);
  std::size_t short_size() const { return link_; }
  std::uint32_t compute_hash() const;

  mutable std::uint32_t hash_ = 0;
};

// Strings are equal by their bytes, and everything else by identity.
inline bool same(Value a, Value b) {
  if (a == b) return true;
  const String* left = a.as<String>();
  const String* right = left != nullptr ? b.as<String>() : nullptr;
  if (right == nullptr || left->hash() != right->hash()) return false;
  note_scan(*left, left->size());
  return left->text() == right->text();
}

}  // namespace coalmine
