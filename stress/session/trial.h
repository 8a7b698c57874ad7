// A trial is one run of a program under `coalmine fuzz`, or a replay of one. The command writes its plan, and
// reads its record.
#pragma once

#include "stress/session/records.h"
#include "system/filter_loading.h"

namespace coalmine::stress {

constexpr std::size_t most_trial_lines = 1024;

// A program that sleeps or waits is killed after so many times its limit of processor time.
constexpr double wall_seconds_per_processor_second = 4;

enum class Collecting { never, sometimes, young, always };

struct CeilingPlan {
  std::uint32_t refusals;  // after which the ceiling is lifted. 0: there is none.
  std::uint32_t after;     // how many consults pass before it is set
  std::uint64_t room;      // in bytes, above what is live then
};

// One injection: at the Nth of the consults that could have it, in this context if that is not 0.
struct Aim {
  enum class Kind { none, collection, refusal };
  Kind kind;
  std::uint32_t consult;
  std::uint64_t context;
};

struct TrialPlan {
  bool is_on;
  bool is_replay;  // so it can afford long watches
  double seconds;  // of processor time, after which a forked program is killed

  // Nothing is injected or guarded until this line of the script is reached. A runtime that gives no lines
  // begins at once, or when it is ready.
  FixedText<400> script;
  std::int32_t first_line;
  bool waits_for_ready;

  Collecting collecting;
  std::uint32_t one_in;  // how rare `sometimes` is
  std::uint64_t seed;
  bool guards;
  CeilingPlan ceiling;
  std::uint32_t refuses_one_in;  // of a module's requests. 0: none.

  Aim aim;

  std::array<bool, most_trial_lines> has_canary;
};

struct TrialRecord {
  std::uint64_t consults, collections;
  std::uint64_t aimed_at;  // a context, or 0 if the aim was beyond the last consult
  bool has_lines;
  std::array<bool, most_trial_lines> collected_at_line;

  std::uint32_t refusals;
  struct {
    std::uint64_t bytes_printed;  // before it
    bool lacked_collection;       // the runtime offers none there
    StackSnapshot snapshot;
  } first_refusal;
};

// What guides the fuzzer.
struct TrialFeedback {
  // By a hash of a consult's context, its outcome, and whether a canary was in flight.
  std::array<std::uint8_t, 1 << 15> consults;
  bool has_edges;
  std::array<std::uint8_t, 1 << 16> edges;
};

// Asks a process to stop after start-up, and fork for each program.
struct ForkOrder {
  enum class Point { none, ready, next_program };
  std::atomic<Point> point;
  std::uint32_t filter_length;
  std::array<sock_filter, longest_filter> filter;  // for each child to load
};

// The lines that pass over the command's channel.
namespace fork_words {

constexpr char fork = 'f';  // to the server
constexpr char next = 'n';  // to a child that runs one program after another
constexpr char quit = 'q';

constexpr char serving = 'S';
// These are followed by a status as from `wait`, and the child's microseconds of processor time so far.
constexpr char done = 'D';   // the child has run a program, and waits
constexpr char ended = 'E';  // the child is gone

}  // namespace fork_words

}  // namespace coalmine::stress
