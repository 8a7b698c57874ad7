#include "fuzz/foreign/script_minimiser.h"

#include "fuzz/programs/reducer.h"

namespace coalmine {
namespace {

// Says whether candidates have a finding's signature. That takes several new processes to learn, so a hasty
// test learns it once for each key, and reuses forks.
class SignatureTest {
 public:
  SignatureTest(ScriptReplays& replays, const Replay& replay, bool is_hasty)
      : replays_(replays),
        finding_(replay.finding.value()),
        is_hasty_(is_hasty),
        order_{TrialSettings::parse(replay.order.inject), Start::forked, replays.seconds(), true},
        shortest_(finding_.scenario.size()) {
    order_.compares = finding_.kind == FindingKind::diverged;
    const std::optional<Sighting> original =
        examine_script(replays.runner(), {finding_.scenario}, order_).sighting;
    if (!original) {
      order_.start = Start::afresh;
      return;
    }
    // A user's own script may change what the next candidate would rely on.
    if (is_hasty && settings_line_in(finding_.scenario)) order_.start = Start::reused;
    order_.aimed_context = original->trial.record.aimed_at;
    // A candidate may loop where the script did not.
    if (finding_.kind != FindingKind::hang)
      order_.seconds = std::min(order_.seconds, 0.1 + 5 * original->trial.seconds);
  }

  // The settings under which it has. Under the runtime's own ceiling a shorter script leaves more room, and
  // is refused somewhere else, so lower ceilings are tried too.
  std::optional<TrialSettings> passes(const std::string& script) {
    constexpr std::uint64_t lower_ceilings = 4;
    constexpr std::uint64_t most_bytes_per_character = 8;
    const std::uint64_t bytes = order_.settings.bytes;
    const std::uint64_t reach =
        std::min(bytes / 2, most_bytes_per_character * (shortest_ - std::min(shortest_, script.size())));
    TrialOrder lower = order_;
    for (std::uint64_t step = 0; step <= (reach > 0 ? lower_ceilings : 0); ++step) {
      lower.settings.bytes = bytes - reach * step * step / (lower_ceilings * lower_ceilings);
      const std::optional<Sighting> sighting = examine_script(replays_.runner(), {script}, lower).sighting;
      if (!sighting || sighting->kind != finding_.kind || !has_signature(script, *sighting)) continue;
      order_ = lower;
      shortest_ = script.size();
      return order_.settings;
    }
    return std::nullopt;
  }

 private:
  bool has_signature(const std::string& script, const Sighting& sighting) {
    const std::string key = sighting.key();
    if (is_hasty_ && verdicts_.contains(key)) return verdicts_.at(key);
    const Replay replay = replays_.replay_under(script, sighting.order.settings);
    if (replay.finding) verdicts_[key] = replay.shows(finding_.signature);
    return replay.shows(finding_.signature);
  }

  ScriptReplays& replays_;
  const Finding& finding_;
  bool is_hasty_;
  TrialOrder order_;
  std::size_t shortest_;
  std::map<std::string, bool> verdicts_;  // by key
};

Replay searched(ScriptReplays& replays, const Replay& replay, const ScriptSearch& search, double deadline) {
  for (const bool is_hasty : {true, false}) {
    SignatureTest test(replays, replay, is_hasty);
    std::map<std::string, TrialSettings> passed;
    const std::string script =
        search(TrialSettings::parse(replay.order.inject), [&](const std::string& candidate) {
          const auto settings =
              replays.runner().seconds_used() < deadline ? test.passes(candidate) : std::nullopt;
          if (settings) passed[candidate] = *settings;
          return settings.has_value();
        });
    if (!passed.contains(script)) continue;
    Replay smaller = replays.replay_under(script, passed.at(script));
    if (smaller.shows(replay.finding.value().signature)) return smaller;
  }
  return replay;
}

}  // namespace

Replay minimise_script(ScriptReplays& replays, const Replay& replay, const ScriptSearch& search,
                       double deadline) {
  const Finding& finding = replay.finding.value();
  Replay best = searched(replays, replay, search, deadline);
  const auto adopts = [&](const TrialSettings& settings) {
    if (settings.text() == best.order.inject) return false;
    const Replay other = replays.replay_under(best.finding.value().scenario, settings);
    if (other.shows(finding.signature)) best = other;
    return other.shows(finding.signature);
  };

  // Random settings count consults, so statements stay only for their number. A small script may do without.
  const TrialSettings settings = TrialSettings::parse(best.order.inject);
  const bool is_random = settings.collecting == stress::Collecting::sometimes || settings.refuses_at_random();
  if (is_random && adopts(replays.plainest_settings(best.finding.value().scenario, settings, finding.kind)))
    best = searched(replays, best, reduction_of(best.finding.value().scenario), deadline);
  adopts({});
  return best;
}

ScriptSearch reduction_of(std::string script) {
  return [script = std::move(script)](const TrialSettings&, const ScriptTest& keeps) {
    return reduce_script(script, keeps);
  };
}

}  // namespace coalmine
