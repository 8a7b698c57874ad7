#pragma once

#include <sched.h>

namespace coalmine {

// How many processors this process may run on.
inline unsigned available_jobs() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace coalmine
