// Says whether a trial went wrong. Some oracles need only its result, and some run the script again.
#pragma once

#include "findings/finding.h"
#include "fuzz/foreign/trial_runner.h"
#include "fuzz/programs/marks.h"

namespace coalmine {

// What an oracle saw, before any symbol is looked up.
struct Sighting {
  FindingKind kind;
  std::string place;    // for the signature. Empty if it has to come from a stack.
  std::string message;  // likewise
  TrialResult trial;
  TrialOrder order;

  // Equal for sightings that are plainly the same, in whichever process.
  std::string key() const;
};

std::optional<Sighting> judge_trial(TrialRunner& runner, const ForeignScript& script, const TrialOrder& order,
                                    const TrialResult& trial, const Marks& marks);

struct Examination {
  std::optional<Sighting> sighting;
  std::uint64_t consults = 0, collections = 0, refusals = 0;
  std::string ending;  // of its last trial, if that did not succeed
  bool timed_out = false;
  std::uint32_t untried_from = 0;  // the consult at which patience ran out, if it did
};

// Runs every trial that the order's settings ask for, until one goes wrong, or `patience` seconds of
// processor time are used.
Examination examine_script(TrialRunner& runner, const ForeignScript& script, TrialOrder order,
                           double patience = 60);

}  // namespace coalmine
