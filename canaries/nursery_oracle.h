// A native function must not be refused while it pins a heap of its own garbage.
#pragma once

#include <optional>
#include <span>

#include "canaries/block_history.h"

namespace coalmine {

// At a refusal in this call. `live` is a census.
std::optional<Finding> check_pinned_garbage(Heap& heap, const NativeCall& call, std::span<Block* const> live);

}  // namespace coalmine
