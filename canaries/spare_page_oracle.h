// Empty pages may stay resident only in the room that the ceiling leaves beside all that the heap holds.
#pragma once

#include <cstddef>
#include <optional>

#include "engine/heap/heap.h"
#include "findings/finding.h"

namespace coalmine {

std::size_t room_for_spare_pages(Heap& heap);
// After a collection. It asks the kernel, so no other heap may have used the pool.
std::optional<Finding> check_spare_pages(Heap& heap, const PagePool& pages);

}  // namespace coalmine
