// Tells a sighting as a finding, with its stacks. For a stale use it runs the script again, to find the
// holder.
#pragma once

#include "fuzz/foreign/trial_oracles.h"
#include "stress/driver/findings/finding_builder.h"

namespace coalmine {

Finding finding_of(const Sighting& sighting, const ForeignScript& script, TrialRunner& runner,
                   stress::FindingBuilder& builder);

}  // namespace coalmine
