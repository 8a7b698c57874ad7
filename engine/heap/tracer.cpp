#include "engine/heap/tracer.h"

#include <algorithm>

namespace coalmine {

constexpr std::size_t turn_interval = 32;  // more than any balanced tree needs

void Tracer::defer(std::span<const Value> values) { ranges_.push_back(values); }

void Tracer::finish_marking() {
  std::size_t turn_at = cells_.size() + turn_interval;
  while (true) {
    while (!cells_.empty()) {
      // Going down a long list leaves every node's other children behind. Turning the stack over takes them
      // next, which keeps it near the square root of the list's length.
      if (cells_.size() > turn_at) [[unlikely]] {
        std::ranges::reverse(cells_.values());
        turn_at = cells_.size() + turn_interval;
      }
      const Cell& cell = *cells_.pop().address();
      if (const auto trace = cell.type().trace) trace(cell, *this);
    }
    if (ranges_.empty()) return;
    const std::span<const Value> range = ranges_.back();
    ranges_.pop_back();
    if (range.size() > slice) ranges_.push_back(range.subspan(slice));
    visit(range.first(std::min(range.size(), slice)));
  }
}

void Tracer::clear_weak_fields() {
  for (Value* field : weak_fields_) {
    if (!is_marked(field->address())) *field = {};
  }
  weak_fields_.clear();
}

}  // namespace coalmine
