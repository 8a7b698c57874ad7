#include "engine/heap/tracer.h"

namespace coalmine {

void Tracer::defer(std::span<const Value> values) { ranges_.push_back(values); }

void Tracer::finish_marking() {
  while (true) {
    while (!cells_.empty()) {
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
