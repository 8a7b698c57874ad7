// Makes findings of the stale uses that a run recorded. Each is first repeated in the quickest way that
// shows it, and the finding is made from that run, as a replay will make it.
#pragma once

#include <functional>
#include <map>

#include "stress/driver/findings/finding_builder.h"
#include "stress/driver/incident_key.h"
#include "stress/driver/runs/command_runner.h"

namespace coalmine::stress {

// Told of each bug as soon as it is known, perhaps more than once.
using BugListener = std::function<void(const Bug&)>;

class StaleUses {
 public:
  StaleUses(CommandRunner& runner, FindingBuilder& findings, const BugListener& listener)
      : runner_(runner), findings_(findings), listener_(listener) {}

  // A signal does not stop this, but cuts short the runs that it makes.
  std::vector<Bug> bugs_in(const Run& run);

  // Whether a block from that birthplace has been used at that place.
  bool knows_use(const IncidentKey& key) const;

  // For a use that the run forgave. It tells of a bug only if the holder shows that it is one of its own.
  void follow_forgiven(const Run& run, const Incident& incident);

 private:
  Bug bug_of(const Run& run, const Incident& incident);
  void tell(const IncidentKey& key, Bug bug);

  CommandRunner& runner_;
  FindingBuilder& findings_;
  const BugListener& listener_;
  std::map<IncidentKey, Bug> known_;
  std::map<std::string, std::string> signatures_;  // by HolderStory::identity
};

}  // namespace coalmine::stress
