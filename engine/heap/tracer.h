// Marking, in a fixed amount of memory. A long store is taken a slice at a time, and what does not fit on the
// mark stack waits on a list that runs through the cells themselves. The remembered set is that list too.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "engine/heap/cell_list.h"
#include "engine/heap/sites.h"
#include "engine/heap/value.h"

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
    if (!value.is_cell() || !mark(value.address())) return;
    if (height_ == stack_.size()) [[unlikely]]
      return overflow(*value.address());
    stack_[height_++] = value.address();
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
  void visit_weak(Value& field);

  // An old cell that the next young collection must trace. A full one forgets them all.
  void remember(const Cell& cell) { overflow(cell); }
  void forget_remembered();
  void finish_marking();
  // `trace_roots` is called if a root source has shown it a weak field.
  void clear_weak_fields(const std::function<void()>& trace_roots);

  bool is_marking() const { return inspector_ == nullptr; }
  RootRank rank = RootRank::lasting;
  const Block* stale = nullptr;  // the first swept block that marking ran into

 private:
  static constexpr std::size_t slice = 128;

  void trace(const Cell& cell);
  void overflow(const Cell& cell);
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
  std::size_t height_ = 0;
  std::size_t range_count_ = 0;
  const Cell* tracing_ = nullptr;  // null while it is shown roots
  CellList untraced_{CellList::untraced};
  CellList with_weak_fields_{CellList::with_weak_fields};
  bool roots_have_weak_fields_ = false;
  bool is_clearing_ = false;
  std::array<std::span<const Value>, 32> ranges_;
  std::array<const Cell*, 512> stack_;
};

}  // namespace coalmine
