// Memory in use now, in bytes, as /proc reports it.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace coalmine {

// Of a Child and all that it has started. Pages that they share count once for each.
std::uint64_t resident_in_session(pid_t leader);

// The most that one process has held. 0 if it has gone.
std::uint64_t peak_resident(pid_t pid);

// What the machine could give without swapping.
std::uint64_t available_memory();

}  // namespace coalmine
