// Marking. The stack is explicit, and a long store is taken a slice at a time, so neither a deep list nor a
// wide array needs much memory to trace.
#pragma once

#include <span>
#include <vector>

#include "engine/heap/sites.h"
#include "engine/heap/value_list.h"

namespace coalmine {

// Roots are marked in this order, so the rank at which a value is first reached is the best that holds it.
enum class RootRank { lasting, nursery, frame };

// In the checked build, receives what a Tracer is shown, in place of marking.
class Inspector {
 public:
  virtual ~Inspector() = default;
  virtual void reached(Block& block) = 0;
};

class Tracer {
 public:
  explicit Tracer(Inspector* inspector = nullptr) : inspector_(inspector) {}

  void visit(Value value) {
    if (value.is_cell() && mark(value.address())) cells_.push(value);
  }

  // The values must stay where they are until the collection ends.
  void visit(std::span<const Value> values) {
    if (values.size() > slice) return defer(values);
    for (const Value value : values) visit(value);
  }

  template <typename Values>
  void visit_root(const RootSite& site, const Values& values) {
    if (site.holds()) visit(values);
  }

  // A block from Heap::allocate_store. Its owner visits what is in it.
  void visit_store(const void* block) {
    if (block != nullptr) mark(block);
  }

  // The field becomes nil if nothing else holds its value.
  void visit_weak(Value& field) {
    if (field.is_cell() && is_marking() && !is_marked(field.address())) weak_fields_.push_back(&field);
  }

  void finish_marking();
  void clear_weak_fields();

  bool is_marking() const { return inspector_ == nullptr; }
  RootRank rank = RootRank::lasting;
  const Block* stale = nullptr;  // the first swept block that marking ran into

 private:
  static constexpr std::size_t slice = 128;

  void defer(std::span<const Value> values);
  bool mark(const void* body) {
    if constexpr (checked_build) {
      Block& block = Block::of(body);
      if (block.swept && stale == nullptr) stale = &block;
      if (!block.swept && inspector_ != nullptr) inspector_->reached(block);
      if (block.swept || inspector_ != nullptr) return false;
    }
    const void* slot = slot_of(body);
    Page& page = Page::of(slot);
    const std::size_t index = page.index_of(slot);
    if (page.is_marked(index)) return false;
    page.flip_mark(index);
    return true;
  }

  Inspector* inspector_;
  ValueList cells_;
  std::vector<std::span<const Value>> ranges_;
  std::vector<Value*> weak_fields_;
};

}  // namespace coalmine
