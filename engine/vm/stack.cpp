#include "engine/vm/stack.h"

#include "engine/heap/mapped_memory.h"

namespace coalmine {

RawStack::RawStack(std::size_t entry_bytes) : entry_bytes_(entry_bytes) {
  top_ = base_ = allocate_entries(free_entries * entry_bytes);
  end_ = base_ + free_entries * entry_bytes;
}

RawStack::~RawStack() { deallocate_entries(base_, capacity_bytes()); }

void RawStack::set_capacity(std::size_t bytes) {
  const std::size_t used = used_bytes();
  base_ = resize_entries(base_, capacity_bytes(), bytes, used);
  top_ = base_ + used;
  end_ = base_ + bytes;
}

}  // namespace coalmine
