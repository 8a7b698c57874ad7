#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "stress/driver/findings/finding_builder.h"

namespace coalmine::stress {

// Changes a plan so that the next run gets past a bug. A process cannot simply carry on from a stale use: its
// heap is damaged, and all that followed would be noise.
//
// The least change comes first: no injection at the context that collected. If the same value is swept again
// it is spared, and injection pauses after its birth for as long as it was in flight. If values from one
// birthplace keep being swept, so are they all.
class BugAvoidance {
 public:
  // Says whether the plan changed.
  bool add(const Bug& bug, Plan& plan) { return add(bug.birth, bug.sweep, bug.consult_at_use, plan); }

  // Adds to a run's own plan for each stale use that it has newly recorded, so that a process which starts
  // from now on gets past it. Returns the pids of those processes that would get further if they started
  // again.
  std::set<int> keep_up_with(Run& run);

  bool spares_a_birthplace() const { return spares_a_birthplace_; }

  // A plan that forgives stale uses in place of avoiding them. It still avoids what crashes or fails.
  Plan forgiving(Plan plan) const;

 private:
  bool add(const Birth& birth, const Death& sweep, std::uint64_t consult_at_use, Plan& plan);

  // By the contexts of a birth and a collection: how many of the run's processes had started when the plan
  // last changed for them. Those prove nothing against the change.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> started_before_;
  std::map<std::uint64_t, std::multiset<std::uint64_t>> swept_;  // the ordinals of births, by context
  std::vector<std::uint64_t> harmful_;  // the contexts of collections that did harm to no known block
  bool spares_a_birthplace_ = false;
};

}  // namespace coalmine::stress
