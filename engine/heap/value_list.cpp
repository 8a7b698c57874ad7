#include "engine/heap/value_list.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace coalmine {

ValueList::~ValueList() { std::free(values_); }

Value ValueList::grow(Value pushed) {
  const std::size_t capacity = std::max<std::size_t>(2 * size_, 32);
  auto* moved = static_cast<Value*>(std::realloc(values_, capacity * sizeof(Value)));
  if (moved == nullptr) throw std::bad_alloc();
  values_ = moved;
  capacity_ = capacity;
  return pushed;
}

}  // namespace coalmine
