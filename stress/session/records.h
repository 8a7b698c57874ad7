// What the processes of a run tell the command.
#pragma once

#include "stress/session/plan.h"

namespace coalmine::stress {

// A place in the executable or a library, which means the same in every run.
struct ModuleAddress {
  std::uint32_t module;  // an index into Session::modules
  std::uint32_t offset;  // 0: nowhere

  bool operator==(const ModuleAddress&) const = default;
};

// A native call in progress.
struct Activation {
  ModuleAddress at;
  std::uint32_t function;  // the offset of its first instruction
  std::uint32_t frame;     // the low half of the caller's stack pointer
};

// Where a thread was.
struct StackSnapshot {
  std::uint32_t depth;
  std::int32_t line;  // in the script, or 0
  FixedText<200> script;
  ModuleAddress called;              // the innermost native function that a script had called
  std::array<Activation, 48> stack;  // innermost first

  std::span<const Activation> calls() const {
    return std::span(stack).first(std::min<std::size_t>(depth, stack.size()));
  }
};

struct Birth {
  StackSnapshot snapshot;
  std::uint64_t context;
  std::uint64_t ordinal;  // among the births at that context in its process, from 1
  std::uint64_t consult;  // how many its process had made
  std::uint64_t size;
};

struct Death {
  enum class Cause { release, own_collection, injected, injected_emergency, injected_young, refusal };
  StackSnapshot snapshot;
  Cause cause;
  bool was_moved;
  InjectionPoint point;     // the latest, whether or not it was the cause
  InjectionPoint approach;  // a consult a little earlier: see HolderQuery
  std::uint64_t consult;

  bool was_injected() const { return cause != Cause::release && cause != Cause::own_collection; }
};

// Where the pointer that was used had been when its block died.
struct HolderRecord {
  enum class Kind { unknown, local, global, per_thread, field, unfollowed_memory };
  Kind kind;

  // A local's function and its callers. If it had been handed the pointer, they start at the one that took it
  // up, and `trail` has instructions that this one ran since.
  StackSnapshot snapshot;
  bool was_followed;
  std::uint32_t trail_length;
  std::array<std::uint32_t, 64> trail;
  std::uint32_t function_size;  // in bytes of code
  Activation callee;            // what that function was calling

  ModuleAddress global;  // of a thread-local one, the offset is within its module's thread-local storage

  Birth owner;  // of a field. For a local: the youngest block that pointed to it too.
  std::uint64_t offset;
  bool is_owner_dead;
  bool is_element;  // blocks from that birthplace differ in size

  // The last write to a field or a global, if the search asked.
  struct Store {
    StackSnapshot snapshot;
    bool is_indexed, is_absolute;
    std::uint64_t distance;  // of the word from the address in the instruction's register
  } store;
  bool is_past_marked;  // the collector read the elements just before it, if the search asked
};

struct Incident {
  enum class Kind {
    unfinished,
    read,
    write,
    release,
    overwritten,  // a scribbled block had changed when it left the quarantine
    lead,         // one seemed to be accessed, which a guarded run has to confirm
    crash,
  };
  Kind kind;
  int signal;
  std::uint32_t process;  // an index into Session::processes
  bool in_collection;
  bool is_stack_overflow;
  bool was_never_set;    // the block is live, and the word at `offset` was followed before it had a value
  std::uint64_t offset;  // within the block
  Birth birth;
  Death sweep;
  Death collection;  // the one in progress at the use, if `in_collection`
  StackSnapshot use;
  std::uint64_t consult;  // how many its process had made by the use
  HolderRecord holder;    // under a HolderQuery

  // A collector that meets a block which the program freed has run while some structure was half changed.
  bool blames_collection() const { return in_collection && sweep.cause == Death::Cause::release; }
  const Death& exposing_collection() const { return blames_collection() ? collection : sweep; }
};

// A part of Coalmine that a process needed, and that did not work there.
struct Breakdown {
  FixedText<24> part;
  FixedText<200> cause;
};

struct Process {
  std::int32_t pid;
  std::uint32_t interpreter;  // 1 + the module of an interpreter that only hosts the code under test, or 0
  std::uint32_t wired;        // 1 + the module that calls <coalmine/probe.h>, or 0
  bool is_starting, ready;
  bool met_selected;               // a context that passes through the plan's `only_module`
  FixedText<16> runtime;           // the name of its description
  bool could_collect_since_ready;  // or could have, if its collector had been on
  bool has_leak_checker;           // known once it has called exit
  bool has_leaks;                  // if it checked then
  Breakdown breakdown;             // the first
  std::uint64_t consults, requests, injected, injected_young, injected_since_ready, refusals;
  std::uint64_t births, guarded_frees, unguarded_frees;
  // For a runtime that calls <coalmine/probe.h>. Each resize is also a birth and a free.
  std::uint64_t resizes, consults_in_open_collection, consults_in_open_pause;
  bool freed_in_collection;
  FixedText<400> command;  // each word ends in a zero byte

  void note_broken(std::string_view part, std::string_view cause) {
    if (!breakdown.part.view().empty()) return;
    breakdown.part.assign(part);
    breakdown.cause.assign(cause);
  }
};

// One that a script can call.
struct NativeFunction {
  ModuleAddress start;
  bool is_start_up;
  std::atomic<bool> allocated, was_injected;
  FixedText<120> name;
};

// The leak check's control: blocks of this size are lost on purpose.
constexpr std::size_t control_leak_size = 7919;

}  // namespace coalmine::stress
