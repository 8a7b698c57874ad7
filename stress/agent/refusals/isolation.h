// Keeps a forked process from having any effect outside itself, without changing what it sees.
//
// It may compute and read files. Its reads move no offset that it shares, and what it writes to standard
// output and error is dropped. Any other system call ends it, since nobody can say what would have followed.
#pragma once

#include <cstdint>

namespace coalmine::stress {

struct CodeRange {
  std::uintptr_t start = 0, end = 0;
};

// Is told whether the program exited. It is called in a signal handler, and the process ends when it returns.
using OnEnd = void (*)(bool has_exited);

// Says whether it worked. It cannot be undone, and children inherit it. Calls from `exempt` go through.
bool isolate(OnEnd on_end, CodeRange exempt);

// A system call that goes through. An error is negative.
long exempt_call(long number, long a = 0, long b = 0, long c = 0, long d = 0);

}  // namespace coalmine::stress
