#pragma once

namespace coalmine::stress {

// Reports stale accesses and crashes. Any other signal goes to the handler that the program had installed.
void catch_faults();

// If the program has installed a SIGSEGV handler since, puts it behind the agent's.
void stay_first_at_faults();

}  // namespace coalmine::stress
