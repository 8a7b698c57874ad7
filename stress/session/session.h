// One run of a program under stress. The command and all the program's processes map this from one file, so
// processes share their counts, and what they report survives a crash and never touches their output.
#pragma once

#include "stress/agent/policy/injection_policy.h"
#include "stress/session/trial.h"

namespace coalmine::stress {

constexpr const char* session_variable = "COALMINE_SESSION";

// What all processes know of one context.
struct SharedContext {
  std::atomic<std::uint64_t> id;
  ContextCounts counts;

  // When a consult there could have been refused. Whether a process has a start-up shows only at its end.
  std::atomic<bool> refusable_unready, met_in_start_up, refusable_when_ready;
  bool is_refusable() const { return refusable_when_ready || (refusable_unready && !met_in_start_up); }
};

// How to step from a return address to the next.
struct FrameRule {
  enum class Step : std::uint8_t { none, by_size, by_frame_pointer };

  std::uint32_t function;  // the offset of its first instruction
  std::uint32_t frame_size;
  std::uint32_t saved_fp;  // how far below the frame's top it is; 0 if the register is untouched
  Step step;
};

// To learn its rules would be a large part of a short process's work.
struct SharedRule {
  std::atomic<std::uint64_t> claim, key;  // the key is set once the rule is
  FrameRule rule;
};

struct Session {
  Plan plan;
  std::atomic<std::uint64_t> injections;
  std::atomic<std::int32_t> stopped_pid;
  GrantsSpent grants_spent;
  std::atomic<bool> marked;
  std::uint32_t marked_process;
  Death mark;  // the plan's last injection, or its only one
  SharedList<FixedText<1024>, 1024> modules;
  SharedList<NativeFunction, 8192> functions;
  SharedList<std::array<Activation, 8>, 512> first_contexts;  // what they share is the runtime's allocator
  SharedList<Incident, 1024> incidents;
  SharedList<Process, 1 << 16> processes;
  std::array<SharedContext, 1 << 16> contexts;               // open addressing
  std::array<std::atomic<std::uint64_t>, 1024> callers_met;  // a bit for each hash of a return address
  std::array<SharedRule, 2048> rules;

  TrialPlan trial;
  TrialRecord trial_record;
  TrialFeedback trial_feedback;
  ForkOrder fork_order;
};

}  // namespace coalmine::stress
