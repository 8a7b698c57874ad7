#include "stress/driver/stale_uses.h"

namespace coalmine::stress {
namespace {

// A way to bring an incident about again.
struct Repetition {
  CommandRunner runner;
  Plan plan;
};

// From the quickest to the most faithful: the process alone before the whole command, and the one
// collection before the whole schedule. The last is what the run itself did, with every block guarded.
std::vector<Repetition> attempts_at(const Incident& incident, const Run& run, const CommandRunner& runner) {
  Plan scheduled = run.plan_at(incident);
  scheduled.guarding = Guarding::all;
  const Plan aimed = plan_aimed_at(incident.exposing_collection().point, Guarding::all);
  const bool can_aim = !run.is_refusal() && aimed.schedule.view() != scheduled.schedule.view();

  std::vector<Repetition> attempts;
  for (const auto& scope : {runner.alone(run, incident.process), std::optional(runner.like(run))}) {
    if (scope && can_aim) attempts.push_back({*scope, aimed});
    if (scope) attempts.push_back({*scope, scheduled});
  }
  return attempts;
}

const Incident* recurrence_in(const Run& run, const IncidentKey& key) {
  for (const Incident* incident : run.stale_uses()) {
    if (IncidentKey(*incident, run).has_same_cause(key)) return incident;
  }
  return nullptr;
}

}  // namespace

Bug StaleUses::bug_of(const Run& run, const Incident& incident) {
  const double timeout = time_to_repeat(run.exit.seconds);
  const auto build = [&](const Run& failed, const Incident& use, Repetition& attempt) {
    bool was_cut_short = false;
    Bug bug = findings_.stale_use(failed, use, [&](const HolderQuery& search) {
      attempt.plan.holder_search = search;
      Run repeated = attempt.runner.run(attempt.plan, Output::dropped, timeout);
      was_cut_short |= repeated.exit.timed_out && seconds_since_interrupt();
      return repeated;
    });
    if (was_cut_short)
      bug.finding.notes.emplace_back(
          "the search for the holder was interrupted, so a full run may give another signature");
    // The refusal is what has to be repeated, whatever freed the block.
    if (failed.is_refusal()) bug.sweep.point = failed.session().mark.point;
    return bug;
  };

  const IncidentKey key(incident, run);
  std::vector<Repetition> attempts = attempts_at(incident, run, runner_);
  const bool is_last_attempt_made = run.plan().guarding == Guarding::all && run.avoidances_before.empty();
  for (Repetition& attempt : std::span(attempts).first(attempts.size() - (is_last_attempt_made ? 1 : 0))) {
    const Run repeated = attempt.runner.run(attempt.plan, Output::dropped, timeout);
    if (const Incident* again = recurrence_in(repeated, key)) return build(repeated, *again, attempt);
  }
  return build(run, incident, attempts.back());
}

void StaleUses::follow_forgiven(const Run& run, const Incident& incident) {
  CommandRunner runner = runner_.alone(run, incident.process).value_or(runner_.like(run));
  Plan plan = plan_aimed_at(incident.sweep.point, Guarding::all);
  plan.forgives = true;
  const Bug bug = findings_.stale_use(run, incident, [&](const HolderQuery& search) {
    plan.holder_search = search;
    return runner.run(plan, Output::dropped, time_to_repeat(run.exit.seconds));
  });
  if (bug.holder.is_alive) tell({incident, run}, bug);
}

bool StaleUses::knows_use(const IncidentKey& key) const {
  return std::ranges::any_of(known_, [&](const auto& known) {
    return known.first.birth == key.birth && known.first.use == key.use;
  });
}

void StaleUses::tell(const IncidentKey& key, Bug bug) {
  if (!bug.holder.identity.empty())
    bug.finding.signature = signatures_.try_emplace(bug.holder.identity, bug.finding.signature).first->second;
  listener_(known_.emplace(key, std::move(bug)).first->second);
}

std::vector<Bug> StaleUses::bugs_in(const Run& run) {
  const InterruptShield until_told;
  std::vector<Bug> bugs;
  for (const Incident* incident : run.stale_uses()) {
    const IncidentKey key(*incident, run);
    if (!known_.contains(key)) tell(key, bug_of(run, *incident));
    add_distinct(bugs, known_.at(key));
  }
  return bugs;
}

}  // namespace coalmine::stress
