// A jump or a call through a bad pointer leaves the processor outside all code, where no rule says how to
// unwind. The stack is still whole, so it is searched for the innermost return address.
#pragma once

#include <coalmine/adapter.h>
#include <ucontext.h>

#include <optional>

#include "stress/agent/stacks/modules.h"

namespace coalmine::stress {

// `is_readable` tests the word at an address.
std::optional<coalmine_caller> caller_before_wild_jump(const ucontext_t& interrupted, Modules& modules,
                                                       bool (*is_readable)(std::uintptr_t));

}  // namespace coalmine::stress
