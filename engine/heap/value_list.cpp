#include "engine/heap/value_list.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace coalmine {

ValueList::~ValueList() { std::free(base_); }

void ValueList::grow() {
  const std::size_t used = size();
  const std::size_t capacity = std::max<std::size_t>(2 * used, 32);
  auto* moved = static_cast<Value*>(std::realloc(base_, capacity * sizeof(Value)));
  if (moved == nullptr) throw std::bad_alloc();
  base_ = moved;
  top_ = moved + used;
  end_ = moved + capacity;
}

}  // namespace coalmine
