// Tries refusals in copies of this process, several at a time.
//
// At the first consult that is to be refused, the process forks a scout, and waits. The scout is isolated. It
// runs on with nothing refused, and at each such consult forks a copy, which is. When the scout exits, or
// comes to a call that would have an effect, it waits for its copies. Only then does the process go on, to
// send out another scout from beyond that call. So a copy finds every file as it was at its consult.
#pragma once

#include <cstdint>

namespace coalmine::stress {

// For a consult that can be refused, under a plan with forked refusals. It is true only in a new copy.
bool is_copy_to_refuse(std::uint64_t context);

}  // namespace coalmine::stress
