#include "stress/driver/bug_avoidance.h"

#include <algorithm>

#include "stress/driver/incident_key.h"

namespace coalmine::stress {
namespace {

constexpr std::size_t sweeps_before_sparing_all = 5;

// Only a value that was just born is kept safe by a pause. For an old one it would silence the whole run.
constexpr std::uint64_t longest_quiet = 4096;

bool put(Plan& plan, const Avoidance& avoidance) {
  const auto known = std::span(plan.avoidances).first(plan.avoidance_count);
  if (avoidance.context == 0 || known.size() == plan.avoidances.size() ||
      std::ranges::count(known, avoidance) != 0)
    return false;
  // Processes may be reading the plan.
  plan.avoidances[known.size()] = avoidance;
  ++std::atomic_ref(plan.avoidance_count);
  return true;
}

}  // namespace

std::set<int> BugAvoidance::keep_up_with(Run& run) {
  if (run.avoidances_before.empty()) started_before_.clear();
  Session& session = run.session();
  std::set<int> pids;
  for (const Incident* incident : run.stale_uses()) {
    const Death& collection = incident->exposing_collection();
    if (!run.avoidances_before.try_emplace(incident, session.plan.avoidance_count).second) continue;
    std::size_t& started_before = started_before_[{incident->birth.context, collection.point.context}];
    if (incident->process >= started_before) {
      if (!add(incident->birth, collection, incident->consult, session.plan)) continue;
      started_before = session.processes.items().size();
    }
    pids.insert(session.processes[incident->process].pid);
  }
  return pids;
}

Plan BugAvoidance::forgiving(Plan plan) const {
  plan.forgives = true;
  plan.avoidance_count = 0;
  for (const std::uint64_t context : harmful_) put(plan, {context});
  return plan;
}

bool BugAvoidance::add(const Birth& birth, const Death& sweep, std::uint64_t consult_at_use, Plan& plan) {
  const bool was_injected = sweep.was_injected();
  if (birth.context == 0 && was_injected) harmful_.push_back(sweep.point.context);
  auto& swept = swept_[birth.context];
  swept.insert(birth.ordinal);
  const bool is_habit = swept.size() > sweeps_before_sparing_all;
  const bool is_repeat = swept.count(birth.ordinal) > 1;
  const auto avoid = [&] { return was_injected && put(plan, {sweep.point.context}); };
  if (!is_habit && !is_repeat && avoid()) return true;

  spares_a_birthplace_ |= is_habit;
  const std::uint64_t age = sweep.consult - birth.consult;
  // A pause that outlasted the use would hide a bug in whatever runs next.
  const std::uint64_t flight = std::clamp<std::uint64_t>(consult_at_use - birth.consult, 1, 2 * age + 1);
  const std::uint64_t quiet = was_injected && age < longest_quiet ? flight : 1;
  return put(plan, {birth.context, quiet, is_habit ? 0 : birth.ordinal}) || avoid();
}

}  // namespace coalmine::stress
