#pragma once

namespace coalmine::stress {

// Reports stale accesses and crashes. Any other signal goes to the handler that the program had installed.
void catch_faults();

}  // namespace coalmine::stress
