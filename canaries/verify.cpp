#include "canaries/verify.h"

#include <fmt/core.h>

#include "canaries/harness.h"
#include "canaries/idle_run.h"

namespace coalmine {
namespace {

Schedule schedule_of(const Scenario& scenario) {
  try {
    return scenario.header.inject.empty() ? Schedule() : Schedule::parse(scenario.header.inject);
  } catch (const std::invalid_argument& error) {
    throw ScenarioError(scenario.inject_line, error.what());
  }
}

std::optional<Finding> compare(const Transcript& one, const Transcript& other, std::string_view place,
                               std::string_view one_name, std::string_view other_name) {
  const auto difference = one.compare(other);
  if (!difference) return std::nullopt;
  return make_finding(FindingKind::diverged, place,
                      fmt::format("the output depends on the {}: '{}' {}, but '{}' {}", place,
                                  difference->own, one_name, difference->other, other_name));
}

std::optional<Finding> check_expectation(const Header& header, const HarnessRun& run, ExecutorKind executor) {
  const Ending ending = run.outcome.ending;
  const bool refusal_injected = run.tally.refusals.at(static_cast<std::size_t>(Reason::injected)) > 0;
  if (!header.expect || ending == *header.expect || ending == Ending::stopped || refusal_injected)
    return std::nullopt;
  return make_finding(FindingKind::diverged, "expectation",
                      fmt::format("the header says 'expect {}', but in the {} executor {}",
                                  name_of(*header.expect), name_of(executor),
                                  ending == Ending::completes ? "the program completes"
                                                              : "it ends in " + run.outcome.message));
}

std::string describe_ending(const Outcome& outcome) {
  if (outcome.ending == Ending::completes) return "completes";
  const std::string where = outcome.line > 0 ? " at line " + std::to_string(outcome.line) : "";
  if (outcome.ending == Ending::stopped)
    return "stops" + where + ", out of steps; a `steps` line allows more";
  return "ends" + where + " in " + outcome.message;
}

}  // namespace

Verification verify(const Scenario& scenario, const FunctionTable& functions, const VerifyOptions& options) {
  const Header& header = scenario.header;
  const Schedule schedule = schedule_of(scenario);
  const Program program(scenario.body, functions);

  Verification result;
  Transcript transcript;
  BudgetLog log;  // of the last executor
  bool reached_aim = false;
  bool rationed = false;
  for (const ExecutorKind executor : {ExecutorKind::tree, ExecutorKind::bytecode}) {
    if (header.executor.value_or(executor) != executor || result.finding) continue;
    HarnessRun run = Harness(header, schedule, options).run(program, executor);
    result.tally += run.tally;
    reached_aim |= run.reached_aim;
    rationed |= run.rationed;
    result.finding = run.finding ? std::move(run.finding) : check_expectation(header, run, executor);
    if (result.finding) result.finding->notes.push_back(fmt::format("in the {} executor", name_of(executor)));
    if (!result.finding)
      result.finding =
          compare(transcript, run.transcript, "executor", "in the tree executor", "in the bytecode executor");
    transcript = std::move(run.transcript);
    log = std::move(run.log);
    result.outcome = std::move(run.outcome);
  }

  const ExecutorKind last_executor = header.executor.value_or(ExecutorKind::bytecode);
  if (!result.finding && reached_aim) {
    VerifyOptions unwatched = options;
    unwatched.observer = nullptr;
    HarnessRun plain = Harness(header, Schedule(Schedule::Kind::none), unwatched).run(program, last_executor);
    if (plain.finding) plain.finding->notes.emplace_back("in the run with nothing injected");
    result.finding = plain.finding ? std::move(plain.finding)
                                   : compare(plain.transcript, transcript, "schedule",
                                             "with nothing injected", "under the schedule");
    log = std::move(plain.log);
  }
  if (!result.finding) result.finding = IdleRun::repeat(log, program, header, last_executor, options);

  const auto vacuous = [&](const std::string& why) {
    result.verdict = Verdict::vacuous;
    result.detail = why + "; the program " + result.detail;
  };
  result.detail = describe_ending(result.outcome) +
                  (rationed ? " (injection was thinned out to stay within the budget)" : "");
  if (result.finding) {
    result.verdict = Verdict::finding;
    result.detail = result.finding->signature;
  } else if (schedule.aims_at_one_consult() && !reached_aim) {
    vacuous("'inject " + schedule.text() + "' was never reached");
  } else if (header.expect && result.outcome.ending == Ending::stopped) {
    vacuous("the expectation could not be checked");
  } else if (!result.tally.has_evidence()) {
    vacuous("no canary was in flight at a collection, no refusal followed one, and no finalizer ran");
  }
  return result;
}

}  // namespace coalmine
