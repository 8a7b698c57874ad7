// Finds who held the pointer behind a stale use, by running the failing process again, and puts it in words.
#pragma once

#include <functional>

#include "stress/driver/findings/blame.h"
#include "stress/driver/runs/run.h"

namespace coalmine::stress {

// Runs the failing process again, with every block guarded and with this search in its plan.
using RepeatWithSearch = std::function<Run(const HolderQuery&)>;

struct HolderStory {
  std::string place;     // for the signature
  std::string sentence;  // "it was held by a local of f"
  std::optional<Moment> moment;
  std::string kind;       // local, global or field, if it is known
  bool is_alive = false;  // it is known, and was not swept itself

  // If it is set, holders that share it are one, whatever their places. It lasts only until a rebuild.
  std::string identity;
};

HolderStory find_holder(const Run& run, const Incident& incident, const RepeatWithSearch& repeat,
                        Symbolizer& symbolizer);

Moment moment_at(std::string role, std::string what, const StackSnapshot& snapshot, const Calls& calls);

}  // namespace coalmine::stress
