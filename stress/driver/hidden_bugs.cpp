#include "stress/driver/hidden_bugs.h"

namespace coalmine::stress {
namespace {

// Each costs a few runs of one process.
constexpr std::size_t most_uses_followed = 32;

// The processes that met the bugs, or the whole command if what was done for those reaches further.
std::vector<CommandRunner> scopes_of(std::span<const Run> passes, const BugAvoidance& avoidances,
                                     const CommandRunner& runner) {
  std::vector<CommandRunner> scopes;
  std::set<std::uint64_t> birthplaces;
  for (const Run& pass : passes) {
    for (const Incident* incident : pass.stale_uses()) {
      if (!birthplaces.insert(incident->birth.context).second) continue;
      const std::optional<CommandRunner> alone = runner.alone(pass, incident->process);
      if (!alone || avoidances.spares_a_birthplace()) return {runner.like(pass)};
      scopes.push_back(*alone);
    }
  }
  return scopes;
}

}  // namespace

void look_for_hidden_bugs(std::span<const Run> passes, const BugAvoidance& avoidances,
                          Investigation& investigation) {
  const Plan plan = avoidances.forgiving(passes.back().plan());
  std::set<std::string> uses;
  for (CommandRunner& scope : scopes_of(passes, avoidances, investigation.runner)) {
    const Run run = scope.run(plan, Output::dropped, time_to_repeat(passes.back().exit.seconds));
    for (const Incident* incident : run.stale_uses()) {
      const IncidentKey key(*incident, run);
      if (!investigation.stale_uses.knows_use(key) && uses.size() < most_uses_followed &&
          uses.insert(key.use).second)
        investigation.stale_uses.follow_forgiven(run, *incident);
    }
  }
}

}  // namespace coalmine::stress
