#include "stress/driver/diagnosis.h"

#include <fmt/core.h>

#include <set>

#include "stress/driver/cause_search.h"

namespace coalmine::stress {
namespace {

// Where more processes than this go wrong in one run, most do so for the same reasons.
constexpr std::size_t most_suspects = 16;

// A process that went wrong without a stale use.
struct TroubledProcess {
  std::uint32_t process;
  const Incident* incident = nullptr;
};

bool has_incident(const Run& run, Incident::Kind kind) {
  return std::ranges::count(run.session().incidents.items(), kind, &Incident::kind) != 0;
}

std::string failure_by_itself(const Exit& exit) {
  return exit.timed_out ? "runs out of time without stress too; raise --timeout"
                        : fmt::format("fails by itself ({}), which is no finding", exit.text());
}

// One for each distinct incident.
std::vector<TroubledProcess> with_incidents(const Run& run) {
  std::set<IncidentKey> seen;
  std::vector<TroubledProcess> suspects;
  for (const Incident& incident : run.session().incidents.items()) {
    if (!is_stale_use(incident) && seen.emplace(incident, run).second)
      suspects.push_back({incident.process, &incident});
  }
  return suspects;
}

// Those that did not end as any with the same arguments does in the baseline, the latest first.
std::vector<TroubledProcess> with_other_endings(const Run& run, const Run& baseline) {
  using Ending = std::pair<std::vector<std::string>, std::optional<int>>;
  const auto ending_of = [](const Run& of, std::uint32_t process) {
    const LoggedProcess logged = of.logged(process).value_or(LoggedProcess{.status = 0});
    return Ending{logged.arguments, logged.status};
  };
  std::set<Ending> usual;
  for (std::uint32_t i = 0; i < baseline.session().processes.items().size(); ++i)
    usual.insert(ending_of(baseline, i));
  std::vector<TroubledProcess> suspects;
  for (std::uint32_t i = run.session().processes.items().size(); i-- > 0;) {
    const Ending ending = ending_of(run, i);
    const bool was_tried = std::ranges::count(run.session().incidents.items(), i, &Incident::process) != 0;
    if (ending.second != 0 && !was_tried && usual.insert(ending).second) suspects.push_back({i});
  }
  return suspects;
}

// Looks into all that a runner runs, as one thing.
Diagnosis diagnose_as_one(const Run& run, CommandRunner& runner, Investigation& investigation,
                          bool guards_own_crash) {
  if (!run.stale_uses().empty()) return {investigation.stale_uses.bugs_in(run)};
  if (!is_troubled(run)) return {};
  if (run.session().processes.items().empty()) return {.complaint = failure_by_itself(run.exit)};
  if (has_incident(run, Incident::Kind::lead)) {
    if (auto bugs = guard_every_block(run, runner, investigation); !bugs.empty()) return {std::move(bugs)};
  }

  const Run& baseline = runner.baseline();
  const auto symptom = symptom_of(run, baseline);
  Diagnosis diagnosis = symptom ? search_for_cause(run, *symptom, runner, investigation) : Diagnosis{};
  const bool crashes = has_incident(baseline, Incident::Kind::crash) ||
                       (baseline.exit.signal != 0 && !baseline.exit.timed_out);
  if (diagnosis.bugs.empty() && crashes && guards_own_crash) {
    // The runtime's own collections may be what it takes, or an injected one may stand in for them.
    for (const Run* crashed : {&baseline, &run}) {
      if (auto bugs = guard_every_block(*crashed, runner, investigation); !bugs.empty())
        return {std::move(bugs)};
    }
  }
  if (!run.exit.succeeded() && !baseline.exit.succeeded())
    diagnosis.complaint = failure_by_itself(baseline.exit);
  return diagnosis;
}

// Adds the bugs that the suspects show by themselves. Says whether each went wrong there as it did in the
// run.
bool diagnose_alone(std::vector<TroubledProcess> suspects, const Run& run, Investigation& investigation,
                    std::vector<Bug>& bugs) {
  suspects.resize(std::min(suspects.size(), most_suspects));
  bool all_recur = true;
  for (const auto& [process, incident] : suspects) {
    std::optional<CommandRunner> runner = investigation.runner.alone(run, process);
    if (!runner) {
      all_recur = false;
      continue;
    }
    const double timeout = run.exit.timed_out ? runner->patience() : no_timeout;
    Run repeated = runner->run(run.plan(), Output::dropped, timeout);
    if (incident != nullptr && !is_troubled(repeated)) {
      // Alone, its contexts have other counts, so the schedule may pass over the collection that mattered.
      repeated =
          runner->run(plan_aimed_at(incident->sweep.point, run.plan().guarding), Output::dropped, timeout);
    }
    all_recur &= incident != nullptr && has_same_crash(repeated, *incident);
    const Diagnosis diagnosis = diagnose_as_one(repeated, *runner, investigation, true);
    bugs.insert(bugs.end(), diagnosis.bugs.begin(), diagnosis.bugs.end());
  }
  return all_recur && !suspects.empty();
}

}  // namespace

Diagnosis diagnose(const Run& run, Investigation& investigation) {
  Diagnosis diagnosis{investigation.stale_uses.bugs_in(run)};
  diagnosis.stale_use_count = diagnosis.bugs.size();
  const bool were_crashes_guarded = diagnose_alone(with_incidents(run), run, investigation, diagnosis.bugs);
  if (diagnosis.bugs.empty() && !run.exit.succeeded() && !run.session().processes.items().empty())
    diagnose_alone(with_other_endings(run, investigation.runner.baseline()), run, investigation,
                   diagnosis.bugs);
  if (!diagnosis.bugs.empty()) return diagnosis;
  return diagnose_as_one(run, investigation.runner, investigation, !were_crashes_guarded);
}

}  // namespace coalmine::stress
