#include "stress/driver/refusals.h"

#include <fmt/core.h>

#include "system/terminal.h"

namespace coalmine::stress {
namespace {

using Outcome = ForkedRefusal::Outcome;

// Under forked refusals, the context is 0.
Plan guarded_plan(const Refusal& refusal) {
  Plan plan = plan_for(Token{"refuse", context_name(refusal.context), 1}.aim(), Guarding::sampled);
  plan.refuses_when_ready = refusal.waits_for_ready;
  return plan;
}

// Leaks need a run of their own, because the leak checker cannot see into guarded blocks.
Plan checking_leaks(Plan plan) {
  plan.guarding = Guarding::none;
  plan.checks_leaks = true;
  return plan;
}

Run run_checking_leaks(const Plan& plan, CommandRunner& runner) {
  return runner.run(checking_leaks(plan), Output::dropped, 10 + runner.patience());
}

std::vector<Refusal> possible_refusals(const Run& baseline) {
  std::vector<Refusal> refusals;
  for (const SharedContext& context : baseline.session().contexts) {
    if (context.is_refusable()) refusals.push_back({context.id, context.refusable_when_ready});
  }
  return refusals;
}

void show_rerun(Progress& progress, const Refusal& refusal, const std::vector<Refusal>& all) {
  progress.show(fmt::format("coalmine: running again to refuse at context {} of {}",
                            &refusal - all.data() + 1, all.size()));
}

// For a run under the leak checker, of a plan that neither crashes nor hangs without it.
std::optional<std::string> breakdown_of(const Run& run, const Run& baseline) {
  const auto symptom = symptom_of(run, baseline);
  if (!symptom || symptom->kind == FindingKind::diverged) return std::nullopt;
  return fmt::format("the program {} under LeakSanitizer",
                     symptom->kind == FindingKind::hang ? "hangs" : "crashes");
}

std::optional<std::string> failure_in_baseline(const Run& leak_baseline, const Run& baseline) {
  const auto breakdown = breakdown_of(leak_baseline, baseline);
  return breakdown ? breakdown : leak_check_failure(leak_baseline);
}

}  // namespace

Refusals::Refusals(Investigation& investigation)
    : investigation_(investigation),
      runner_(investigation.runner),
      leak_baseline_(run_checking_leaks(plan_for("none", Guarding::none), runner_)),
      usual_leaks_(leaks_in(leak_baseline_)),
      baseline_failure_(failure_in_baseline(leak_baseline_, runner_.baseline())),
      leak_check_failure_(baseline_failure_) {}

std::vector<Refusal> Refusals::try_guarded(const std::vector<Refusal>& refusals) {
  RefusalsInCopies copies(refusals, guarded_plan({}), investigation_);
  std::vector<Refusal> survived;
  Progress progress;
  for (const Refusal& refusal : refusals) {
    const ForkedRefusal* result = copies.result_of(refusal);
    const Outcome outcome = result != nullptr ? result->outcome : Outcome::unknown;
    if (outcome == Outcome::exited ||
        (outcome == Outcome::crashed && is_reported(FindingKind::crash, copies.place_of(*result))) ||
        (outcome == Outcome::hung && is_reported(FindingKind::hang, copies.place_of(*result)))) {
      ++refused_;
      ++forked_;
      if (outcome == Outcome::exited) survived.push_back(refusal);
    } else {
      show_rerun(progress, refusal, refusals);
      if (run_guarded(refusal, Output::dropped)) survived.push_back(refusal);
    }
  }
  return survived;
}

bool Refusals::run_guarded(const Refusal& refusal, Output output) {
  const Plan plan = guarded_plan(refusal);
  Run run = runner_.run(plan, output, runner_.patience());
  if (run.exit.timed_out && run.stale_uses().empty())
    run = runner_.run(plan, Output::dropped, 2 * runner_.patience());
  investigation_.stale_uses.bugs_in(run);
  if (!run.session().marked) return false;
  ++refused_;
  if (!run.stale_uses().empty()) return false;
  const auto symptom = symptom_of(run, runner_.baseline());
  if (!symptom || symptom->kind == FindingKind::diverged) return true;
  report(run, *symptom);
  return false;
}

void Refusals::try_for_leaks(const std::vector<Refusal>& refusals) {
  RefusalsInCopies copies(refusals, checking_leaks(guarded_plan({})), investigation_);
  const bool passed_control = !leak_check_failure(copies.run());
  const auto has_nothing_new = [&](const ForkedRefusal& result) {
    if (!result.has_leaks) return true;
    const Leaks leaks = leaks_in(copies.leak_log_of(result));
    return !leaks.empty() &&
           (!new_leak(leaks, usual_leaks_) || is_reported(FindingKind::leak, copies.place_of(result)));
  };
  Progress progress;
  for (const Refusal& refusal : refusals) {
    const ForkedRefusal* result = copies.result_of(refusal);
    if (passed_control && result != nullptr && result->outcome == Outcome::exited &&
        has_nothing_new(*result)) {
      leaks_checked_ += result->was_checked_for_leaks ? 1 : 0;
    } else {
      show_rerun(progress, refusal, refusals);
      run_for_leaks(refusal);
    }
  }
}

bool Refusals::is_reported(FindingKind kind, const std::string& place) const {
  return std::ranges::count(investigation_.report.findings, make_finding(kind, place, "").signature,
                            &Finding::signature) != 0;
}

void Refusals::run_for_leaks(const Refusal& refusal) {
  const Run run = run_checking_leaks(guarded_plan(refusal), runner_);
  const Session& session = run.session();
  auto failure = breakdown_of(run, runner_.baseline());
  // A process that ends by _exit has skipped the check, which is its right.
  if (!failure && !(session.marked && session.processes[session.marked_process].has_leak_checker)) return;
  if (!failure) failure = leak_check_failure(run);
  if (failure) {
    if (!leak_check_failure_) leak_check_failure_ = failure;
    return;
  }
  ++leaks_checked_;
  if (const auto leak = new_leak(leaks_in(run), usual_leaks_)) report(run, *leak);
}

// These tell of the refused process by itself, if it does the same there.
void Refusals::report(const Run& run, const Symptom& symptom) {
  const InterruptShield until_told;
  if (auto alone = runner_.alone(run, run.session().marked_process)) {
    const Run repeated = alone->run(run.plan(), Output::dropped, 2 * alone->patience());
    const auto again = symptom_of(repeated, alone->baseline());
    if (repeated.session().marked && again && again->kind == symptom.kind && !seconds_since_interrupt())
      return investigation_.listener(investigation_.findings.symptom(repeated, *again));
  }
  investigation_.listener(investigation_.findings.symptom(run, symptom));
}

void Refusals::report(const Run& run, const Leak& leak) {
  const InterruptShield until_told;
  if (auto alone = runner_.alone(run, run.session().marked_process)) {
    const Run repeated = run_checking_leaks(run.plan(), *alone);
    const auto again =
        new_leak(leaks_in(repeated), leaks_in(run_checking_leaks(leak_baseline_.plan(), *alone)));
    if (repeated.session().marked && again && again->offset == leak.offset)
      return investigation_.listener(investigation_.findings.leak(repeated, *again));
  }
  investigation_.listener(investigation_.findings.leak(run, leak));
}

void Refusals::try_all() {
  const std::vector<Refusal> survived = try_guarded(possible_refusals(runner_.baseline()));
  if (!baseline_failure_) try_for_leaks(survived);
  const std::string& only = runner_.options().only;
  add_checks(only.empty()
                 ? "no consult could be refused: none after start-up passed COALMINE_CAN_REFUSE"
                 : fmt::format("no consult that could be refused came through a library named '{}'", only));
}

void Refusals::try_one(const Token& token) {
  Refusal refusal{std::stoull(token.context, nullptr, 16)};
  for (const Refusal& possible : possible_refusals(runner_.baseline())) {
    if (possible.context == refusal.context) refusal = possible;
  }
  if (run_guarded(refusal, Output::shown) && !baseline_failure_) run_for_leaks(refusal);
  add_checks("the token's context was never reached; a rebuild changes contexts, so run --refuse again");
}

void Refusals::add_checks(const std::string& if_vacuous) const {
  Report& report = investigation_.report;
  add_counts(
      report.counts,
      {{"refusals", refused_}, {"refusals.checked_for_leaks", leaks_checked_}, {"refusals.forked", forked_}});
  report.checks.push_back(refused_ > 0 ? Check{"refusals"}
                                       : Check{"refusals", Verdict::vacuous, if_vacuous, true});
  if (refused_ == 0) return;
  const std::string share =
      fmt::format("{} of {} refusals had their leaks checked", leaks_checked_, refused_);
  if (leak_check_failure_) {
    report.checks.push_back({"leaks", Verdict::vacuous,
                             fmt::format("the leak check did not work: {}; {}", *leak_check_failure_, share),
                             true});
  } else {
    report.checks.push_back({"leaks", leaks_checked_ > 0 ? Verdict::clean : Verdict::vacuous, share});
  }
}

}  // namespace coalmine::stress
