#include "stress/driver/bug_search.h"

#include <fmt/core.h>

#include "stress/driver/bug_avoidance.h"
#include "stress/driver/diagnosis.h"
#include "stress/driver/evidence.h"
#include "stress/driver/hidden_bugs.h"
#include "stress/driver/reproduction.h"
#include "system/terminal.h"

namespace coalmine::stress {
namespace {

// Where more than this die in one pass, another pass is the cheaper way to go on with them.
constexpr std::size_t most_followed_up = 32;

// A run that learns to get past each stale use as it goes. The process that met it starts over if it can, so
// that even a runner which stops at its first failure goes on.
Run run_getting_past_bugs(const Plan& plan, Output output, BugAvoidance& avoidances, CommandRunner& runner) {
  const auto attend = [&](Child& child, Run& run) {
    std::set<int> may_restart;
    const Exit& exit = wait_for(child, runner.time_limit(), [&] {
      const std::vector<int> askers = run.log().catch_up();
      may_restart.merge(avoidances.keep_up_with(run));
      for (const int pid : askers) {
        const bool may_have_taken_input = run.log().with_pid(pid).at(0).input_kind == COALMINE_INPUT_SHARED &&
                                          !runner.input().contents().empty();
        run.log().answer(pid, may_restart.erase(pid) != 0 && !may_have_taken_input);
      }
    });
    avoidances.keep_up_with(run);
    return exit;
  };
  return runner.run(Run(plan), output, attend, true);
}

// Takes each process that died of a stale use on to its end, by itself, so that its other bugs need no pass.
std::vector<Bug> follow_up(const Run& run, Plan& plan, BugAvoidance& avoidances,
                           Investigation& investigation) {
  std::vector<Bug> bugs;
  std::set<int> pids;
  for (const Incident* incident : run.stale_uses()) {
    const auto logged = run.logged(incident->process);
    const bool has_died =
        logged && logged->status.value_or(COALMINE_STALE_USE_EXIT) == COALMINE_STALE_USE_EXIT;
    if (!has_died || pids.size() == most_followed_up || !pids.insert(logged->pid).second) continue;
    for (auto alone = investigation.runner.alone(run, incident->process); alone;) {
      const Run next = run_getting_past_bugs(plan, Output::dropped, avoidances, *alone);
      std::ranges::copy(investigation.stale_uses.bugs_in(next), std::back_inserter(bugs));
      if (next.plan().avoidance_count == plan.avoidance_count) break;
      plan = next.plan();
    }
  }
  return bugs;
}

bool passes_rehearsal(const Run& run) {
  const char* birth = std::getenv(rehearsal_variable);
  return birth != nullptr && std::ranges::any_of(run.stale_uses(), [&](const Incident* incident) {
           return context_name(incident->birth.context) == birth;
         });
}

}  // namespace

void run_schedule(const std::string& schedule, const ShouldPass& should_pass, Output output,
                  Investigation& investigation) {
  CommandRunner& runner = investigation.runner;
  Report& report = investigation.report;
  Plan plan = plan_for(schedule, runner.options().guard_all ? Guarding::all : Guarding::sampled);
  BugAvoidance avoidances;
  Progress progress;
  for (std::vector<Run> passes;;) {
    const Run run = output == Output::shown ? runner.run(plan, output)
                                            : run_getting_past_bugs(plan, output, avoidances, runner);
    passes.push_back(run);
    const Diagnosis diagnosis = diagnose(run, investigation);
    const auto should_pass_all = [&](const std::vector<Bug>& bugs) {
      return std::ranges::all_of(bugs, should_pass, &Bug::finding);
    };
    if (!diagnosis.bugs.empty() && should_pass_all(diagnosis.bugs)) {
      const std::uint32_t avoided_before = plan.avoidance_count;
      plan = run.plan();
      for (const Bug& bug : std::span(diagnosis.bugs).subspan(diagnosis.stale_use_count))
        avoidances.add(bug, plan);
      if (plan.avoidance_count == avoided_before) {
        report.checks.push_back({"the rest of the program", Verdict::vacuous,
                                 "no run could get past " + diagnosis.bugs.front().finding.signature, true});
      } else if (should_pass_all(follow_up(run, plan, avoidances, investigation))) {
        progress.show(fmt::format("coalmine: running again to get past a bug, run {}", passes.size() + 1));
        continue;
      }
    }
    progress.clear();
    if (output == Output::held) show_output(run);
    if (diagnosis.bugs.empty()) look_for_hidden_bugs(passes, avoidances, investigation);
    if (diagnosis.complaint)
      report.checks.push_back({"the program", Verdict::bad_input, *diagnosis.complaint});
    add_evidence(report, passes, !diagnosis.bugs.empty());
    return;
  }
}

void replay(const Token& token, Investigation& investigation) {
  const auto is_sought = [&](const Finding& finding) { return bug_code(finding.signature) == token.bug; };
  bool is_found = false;
  std::vector<Bug> others;
  const auto sort_out = [&](const Bug& bug) {
    is_found |= is_sought(bug.finding);
    is_sought(bug.finding) ? investigation.listener(bug) : others.push_back(bug);
  };
  const auto tell_of_others = [&] {
    if (!is_found) std::ranges::for_each(others, investigation.listener);
  };
  Investigation sorted{investigation.runner, investigation.report, sort_out};
  try {
    const Plan aimed = plan_for(token.aim(), Guarding::all);
    Run run = investigation.runner.run(aimed, Output::shown);
    // A rehearsal has no need to tell another bug's story.
    if (run.stale_uses().empty() || std::getenv(rehearsal_variable) == nullptr) diagnose(run, sorted);
    // A bug that needs no injection may have come first. The whole schedule would meet all the others too.
    if (!passes_rehearsal(run) && !is_found && !run.stale_uses().empty()) {
      BugAvoidance avoidances;
      run = run_getting_past_bugs(aimed, Output::dropped, avoidances, investigation.runner);
      if (!passes_rehearsal(run)) diagnose(run, sorted);
    }
    if (passes_rehearsal(run)) return print_message(fmt::format("{}\n", rehearsal_variable));
    if (is_found) return add_evidence(investigation.report, std::span(&run, 1), true);

    // Some bugs need the earlier collections too, and those change how often a context is hit.
    run_schedule(token.schedule, std::not_fn(is_sought), Output::dropped, sorted);
    if (!is_found && token.hit != 0 && !run.session().marked) {
      investigation.report.checks.push_back(
          {"the token", Verdict::vacuous,
           "its consult was never reached, as happens after a rebuild; the whole schedule did not "
           "find its bug either",
           true});
    }
  } catch (const Interrupted&) {
    tell_of_others();
    throw;
  }
  tell_of_others();
}

}  // namespace coalmine::stress
