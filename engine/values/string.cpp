#include "engine/values/string.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace coalmine {
namespace {

const ConsultSite string_site{"string"};

static_assert(sizeof(String) == 8);

}  // namespace

String::String(std::size_t size) {
  link_ = std::min(size, long_marker);
  if (size >= long_marker) std::memcpy(static_cast<void*>(this + 1), &size, sizeof size);
}

String& String::make_unfilled(Heap& heap, std::size_t size) {
  const std::size_t bytes = sizeof(String) + size_field_bytes(size) + std::min(size, absurd_bytes);
  return heap.make_sized<String>(string_site, bytes, size);
}

String& String::make(Heap& heap, std::string_view text) {
  String& string = make_unfilled(heap, text.size());
  text.copy(string.data(), text.size());
  return string;
}

std::uint32_t String::compute_hash() const {
  const std::string_view bytes = text();
  return hash_ = std::max<std::uint32_t>(XXH3_64bits(bytes.data(), bytes.size()), 1);
}

}  // namespace coalmine
