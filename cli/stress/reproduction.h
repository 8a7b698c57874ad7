#pragma once

#include "cli/stress/runs/program.h"
#include "cli/stress/stories/narrator.h"

namespace coalmine::stress {

// Gives each finding the command that replays it, and saves it under --out with the input that it needs.
void make_reproducible(std::vector<Bug>& bugs, const std::string& schedule, Program& program);

}  // namespace coalmine::stress
