#include "engine/heap/value_list.h"

#include <algorithm>

#include "engine/heap/budget.h"
#include "engine/heap/mapped_memory.h"

namespace coalmine {

ValueList::ValueList(Budget& budget) : budget_(budget) {
  values_ = reinterpret_cast<Value*>(allocate_entries(capacity_ * sizeof(Value)));
}

ValueList::~ValueList() { deallocate_entries(reinterpret_cast<char*>(values_), capacity_ * sizeof(Value)); }

void ValueList::set_capacity(std::size_t entries) {
  values_ =
      reinterpret_cast<Value*>(resize_entries(reinterpret_cast<char*>(values_), capacity_ * sizeof(Value),
                                              entries * sizeof(Value), size_ * sizeof(Value)));
  capacity_ = entries;
}

Value ValueList::grow(Value pushed) {
  set_capacity(size_ + (size_ < free_entries ? size_ : size_ / 4));
  if (chargeable_bytes() > 0) budget_.set_root_lists_unpaid(true);
  return pushed;
}

void ValueList::shrink() {
  if (chargeable_bytes() > 0 && 2 * size_ < capacity_)
    set_capacity(std::max(free_entries, size_ + size_ / 4));
}

}  // namespace coalmine
