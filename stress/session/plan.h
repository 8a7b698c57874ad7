// What the command tells the processes of a run.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>

#include "stress/session/containers.h"
#include "stress/session/holder.h"

namespace coalmine::stress {

// The name by which a Schedule and a replay token know a context.
inline std::string context_name(std::uint64_t context) {
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), context, 16).ptr};
}

// Names an injection. Allocation order changes from run to run; a context and its hit count seldom do.
struct InjectionPoint {
  std::uint64_t context;  // 0 if there has been none
  std::uint64_t hit;      // within its process
  std::uint64_t ordinal;  // within the run, from 1
};

// Takes a run past a bug that is already reported.
struct Avoidance {
  std::uint64_t context;
  // 0: inject nothing at this context. Otherwise what is born there is never recycled, and nothing is
  // injected for this many consults after each birth.
  std::uint64_t quiet_consults;
  std::uint64_t birth;  // the ordinal of the only birth to spare, or 0 for all

  bool operator==(const Avoidance&) const = default;
};

enum class Guarding {
  none,  // freed memory goes straight back to its allocator
  keep,  // it is never overwritten or reused, so that a stale use does no harm
  sampled,
  all,
};

// If there are any, they take the place of the schedule's refusal. See forked_refusal.h.
struct ForkedRefusalPlan {
  std::uint32_t count;
  std::uint32_t jobs;  // copies of one process that may run at once
  double seconds;      // after which a copy counts as hung
};

// What the command asks of a run.
struct Plan {
  FixedText<64> schedule;
  Guarding guarding;
  std::uint64_t last_injection;  // the ordinal after which nothing is injected
  bool forgives;                 // see forgiveness.h
  bool checks_leaks;
  bool refuses_when_ready;  // a refusal waits for the end of start-up
  ForkedRefusalPlan forked_refusals;
  HolderQuery holder_search;
  FixedText<256> only_module;  // only contexts that pass through it are under test, or refusable
  std::uint32_t avoidance_count;
  std::array<Avoidance, 256> avoidances;

  // Where to wait for a debugger: at this point, in the process with this index or this command.
  InjectionPoint stop;
  std::int32_t command_pid;
  std::uint32_t stop_process;
  FixedText<400> stop_command;
};

}  // namespace coalmine::stress
