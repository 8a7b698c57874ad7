#pragma once

#include <string>

#include "cli/replay/worker.h"
#include "engine/vm/scenario.h"

namespace coalmine {

// The smallest scenario that it finds, in the time given, with the same signature as the one given. Where one
// injection is enough, the schedule names it. The faults are those of the header.
Scenario minimise(Worker& worker, Scenario scenario, const std::string& signature, double seconds);

}  // namespace coalmine
