#include "engine/heap/tracer.h"

#include <algorithm>

namespace coalmine {

void Tracer::overflow(const Cell& cell) {
  if (cell.type().trace != nullptr) untraced_.add(cell);
}

void Tracer::defer(std::span<const Value> values) {
  if (range_count_ < ranges_.size()) {
    ranges_[range_count_++] = values;
  } else {
    for (const Value value : values) visit(value);
  }
}

void Tracer::forget_remembered() {
  while (untraced_.take() != nullptr) {
  }
}

void Tracer::trace(const Cell& cell) {
  tracing_ = &cell;
  if (const auto trace = cell.type().trace) trace(cell, *this);
}

void Tracer::finish_marking() {
  while (true) {
    while (height_ > 0) trace(*stack_[--height_]);
    if (range_count_ > 0) {
      const std::span<const Value> range = ranges_[--range_count_];
      if (range.size() > slice) defer(range.subspan(slice));
      visit(range.first(std::min(range.size(), slice)));
    } else if (const Cell* cell = untraced_.take()) {
      trace(*cell);
    } else {
      break;
    }
  }
  tracing_ = nullptr;
}

void Tracer::visit_weak(Value& field) {
  if (!field.is_cell() || !is_marking() || is_marked(field.address())) return;
  if (is_clearing_) {
    field = {};
  } else if (tracing_ == nullptr) {
    roots_have_weak_fields_ = true;
  } else if (!CellList::is_listed(*tracing_)) {
    with_weak_fields_.add(*tracing_);
  }
}

// All that the holders keep is marked by now, so tracing them again does nothing else.
void Tracer::clear_weak_fields(const std::function<void()>& trace_roots) {
  is_clearing_ = true;
  while (const Cell* cell = with_weak_fields_.take()) trace(*cell);
  if (std::exchange(roots_have_weak_fields_, false)) trace_roots();
  finish_marking();
  is_clearing_ = false;
}

}  // namespace coalmine
