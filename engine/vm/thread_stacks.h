// The stacks that belong to a thread, not to an executor. The host owns one of these for each thread, and
// every executor on that thread pushes on it, so a trace runs through all of them.
#pragma once

#include <cstdint>

#include "engine/vm/program.h"
#include "engine/vm/stack.h"

namespace coalmine {

// The call that is being made, to a closure or a native function.
struct CallRecord {
  const Expr* call;
};

// How much of the executor's stacks a running closure has.
struct Context {
  std::uint32_t arguments;
  std::uint32_t locals;
};

struct ThreadStacks {
  Stack<CallRecord> records;
  Stack<Context> contexts;
};

}  // namespace coalmine
