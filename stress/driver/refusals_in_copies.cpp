#include "stress/driver/refusals_in_copies.h"

#include <fmt/core.h>

#include "system/processors.h"
#include "system/terminal.h"

namespace coalmine::stress {

RefusalsInCopies::RefusalsInCopies(std::vector<Refusal> refusals, const Plan& plan,
                                   Investigation& investigation)
    : symbolizer_(investigation.findings.symbolizer()), run_(plan) {
  CommandRunner& runner = investigation.runner;
  if (refusals.empty()) return;
  std::ranges::sort(refusals, {}, &Refusal::context);
  mapping_ =
      map_new_file(forked_refusals_file(run_.file("session")), refusals.size() * sizeof(ForkedRefusal));
  results_ = {static_cast<ForkedRefusal*>(mapping_.get()), refusals.size()};
  for (std::size_t i = 0; i < refusals.size(); ++i) {
    results_[i].context = refusals[i].context;
    results_[i].waits_for_ready = refusals[i].waits_for_ready;
  }
  const double patience = runner.patience();
  run_.session().plan.forked_refusals = {static_cast<std::uint32_t>(refusals.size()), available_jobs(),
                                         patience};
  run_ = runner.run(run_, Output::dropped, [&](Child& child, Run&) { return attend(child, patience); });
  for (std::uint32_t i = 0; i < run_.session().processes.items().size(); ++i) {
    const auto logged = run_.logged(i);
    is_worker_.push_back(logged && logged->origin != logged->pid);
  }
}

// It stands for many runs, so it may last for as long as it gets further.
Exit RefusalsInCopies::attend(Child& child, double patience) const {
  Progress progress;
  std::ptrdiff_t begun = 0;
  for (Stopwatch idle; idle.seconds() < 4 * patience && !child.ends_within(0.2);) {
    const auto count = std::ranges::count_if(results_, [](const auto& one) { return one.claimant != 0; });
    if (std::exchange(begun, count) != count) idle = {};
    progress.show(fmt::format("coalmine: refusing at context {} of {}{}", begun, results_.size(),
                              run_.plan().checks_leaks ? ", to look for leaks" : ""));
  }
  return child.wait(0);
}

const ForkedRefusal* RefusalsInCopies::result_of(const Refusal& refusal) const {
  const ForkedRefusal& result =
      *std::ranges::lower_bound(results_, refusal.context, {}, &ForkedRefusal::context);
  // What a program does when a worker that it forked has failed is part of how it copes.
  const bool is_known = result.outcome != ForkedRefusal::Outcome::unknown && result.is_marked &&
                        result.process < is_worker_.size() && !is_worker_[result.process];
  return is_known ? &result : nullptr;
}

std::string RefusalsInCopies::place_of(const ForkedRefusal& result) {
  const Session& session = run_.session();
  const Process& process = session.processes[result.process];
  Blame& blame =
      blames_.try_emplace({process.interpreter, process.wired}, symbolizer_, session, result.process)
          .first->second;
  return name_of(blame.allocating(symbolizer_.calls_in(result.mark, session)));
}

std::string RefusalsInCopies::leak_log_of(const ForkedRefusal& result) const {
  const std::string path =
      fmt::format("{}.{}", copys_leak_log(run_.file("session"), result.context), result.copy);
  return std::filesystem::exists(path) ? read_file(path) : "";
}

}  // namespace coalmine::stress
