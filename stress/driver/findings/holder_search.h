// Finds who held the pointer behind a stale use, by running the failing process again.
#pragma once

#include <functional>

#include "stress/driver/findings/holder_story.h"
#include "stress/driver/runs/run.h"

namespace coalmine::stress {

// Runs the failing process again, with every block guarded and with this search in its plan.
using RepeatWithSearch = std::function<Run(const HolderQuery&)>;

HolderStory find_holder(const Run& run, const Incident& incident, const RepeatWithSearch& repeat,
                        Symbolizer& symbolizer);

}  // namespace coalmine::stress
