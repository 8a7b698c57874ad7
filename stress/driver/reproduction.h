#pragma once

#include "stress/driver/findings/finding_builder.h"
#include "stress/driver/runs/command_runner.h"

namespace coalmine::stress {

// Set, to the context of a block's birth, when a `reproduce` command is run only to see that it works. The
// replay then stops at that block's stale use, and prints the variable's name in place of a finding.
constexpr auto rehearsal_variable = "COALMINE_REHEARSAL";

// Gives the finding the command that replays it, and saves it under --out with the input that it needs. A
// command that repeats only the failing process is given only once it has been seen to work.
void make_reproducible(Bug& bug, const std::string& schedule, const CommandRunner& runner);

}  // namespace coalmine::stress
