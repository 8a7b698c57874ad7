// Replays scripts on the user's runtime. A replay's `order.inject` has its settings.
#pragma once

#include "fuzz/foreign/sighting_finding.h"
#include "fuzz/replay/worker.h"

namespace coalmine {

// The processor time that a script may take in a replay.
constexpr double default_replay_seconds = 10;

class ScriptReplays {
 public:
  // `seconds` is the processor time that a script may take.
  ScriptReplays(RuntimeCommand command, double seconds) : runner_(std::move(command)), seconds_(seconds) {}

  // In a new process. With no settings, given here or stated in the file, it tries each of the plain ones.
  Replay replay(const std::string& file, std::optional<TrialSettings> settings = {});

  // The plainest settings that show a finding of this kind: those survive changes to the script and the
  // build.
  TrialSettings plainest_settings(const std::string& script, const TrialSettings& original, FindingKind kind);

  // Of a script that has no file yet. It is made to state these settings, if it states any.
  Replay replay_under(const std::string& script, const TrialSettings& settings);

  // Makes the replay tell of another file with the same contents.
  void relocate(Replay& replay, const std::string& file);

  TrialRunner& runner() { return runner_; }
  double seconds() const { return seconds_; }

 private:
  Examination examine_afresh(const std::string& script, TrialOrder order, double patience);
  Replay replay_text(const std::string& script, const std::string& file,
                     const std::vector<TrialSettings>& choices);
  std::string command_for(const Replay& replay) const;

  TrialRunner runner_;
  double seconds_;
  stress::FindingBuilder builder_{{}};
};

}  // namespace coalmine
