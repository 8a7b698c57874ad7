// A refusal that is tried in a forked copy of its process, so that the command need not be run for it.
#pragma once

#include "stress/session/records.h"

namespace coalmine::stress {

// The command writes these to a file beside the session, sorted by context.
struct ForkedRefusal {
  // A copy that met a stale use, or made a call that it may not, leaves it unknown.
  enum class Outcome : std::uint8_t { unknown, exited, crashed, hung };

  std::uint64_t context;
  bool waits_for_ready;

  std::atomic<std::int32_t> claimant;  // the pid of the first process to come there
  std::int32_t copy;                   // its copy's
  Outcome outcome;
  bool was_checked_for_leaks, has_leaks;

  // The claimant sets these when it comes there itself.
  bool is_marked;
  std::uint32_t process;
  StackSnapshot mark;
};

inline std::string forked_refusals_file(const std::string& session) { return session + "-refusals"; }

// The leak checker adds a dot and the copy's pid.
inline std::string copys_leak_log(const std::string& session, std::uint64_t context) {
  return session + "-leaks-" + context_name(context);
}

}  // namespace coalmine::stress
