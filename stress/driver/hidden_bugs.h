// Looks for bugs that were hidden by getting past others.
//
// A run gets past a bug by leaving out collections and keeping values alive, which also protects whatever
// else would have been lost there. So one more run does neither, and forgives each stale use. Its heap is
// damaged, so a use counts only once its holder is found, and is no part of another lost value.
#pragma once

#include "stress/driver/bug_avoidance.h"
#include "stress/driver/investigation.h"

namespace coalmine::stress {

// The last of the passes met no bug.
void look_for_hidden_bugs(std::span<const Run> passes, const BugAvoidance& avoidances,
                          Investigation& investigation);

}  // namespace coalmine::stress
