// One run of the user's program under one ceiling.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "system/memory.h"
#include "system/memory_limits.h"

namespace coalmine {

enum class CeilingOutcome {
  completed,
  refused,  // it ended by itself, with an error
  crashed,
  hung,
  stopped,  // it grew so far past its ceiling that it was killed
  evicted,  // the machine or a cgroup had no room for it, so how it ended says nothing about it
};

std::string_view name_of(CeilingOutcome outcome);

struct CeilingRun {
  CeilingOutcome outcome = CeilingOutcome::completed;
  std::string ending;  // "exit 1", "SIGSEGV"; empty if the outcome says it all
  std::uint64_t peak_resident = 0;
  std::uint64_t code = 0;  // the part of that which came from files, as far as it was seen
  double seconds = 0;
  std::string last_words;  // from its standard error
  std::string shortage;    // why it was evicted
  Footprint together{};    // of all its processes, at the most that was seen

  bool ended_like(const CeilingRun& other) const {
    return outcome == other.outcome && ending == other.ending;
  }
};

// By ceiling.
using CeilingRuns = std::map<std::uint64_t, CeilingRun>;

// The first with this outcome, or the end.
CeilingRuns::const_iterator lowest_that(CeilingOutcome outcome, const CeilingRuns& runs);

struct CeilingRules {
  double timeout = 0;
  std::uint64_t stop_at = 0;  // resident bytes
  bool abort_refuses = false;
};

CeilingRun run_and_measure(std::vector<std::string> command, const CeilingRules& rules,
                           const MemoryLimits& limits);

}  // namespace coalmine
