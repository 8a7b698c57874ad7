// One run of a program under stress. The command and all the program's processes map this from one file, so
// processes share their counts, and what they report survives a crash and never touches their output.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace coalmine::stress {

constexpr const char* session_variable = "COALMINE_SESSION";

// The name by which a Schedule and a replay token know a context.
inline std::string context_name(std::uint64_t context) {
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), context, 16).ptr};
}

template <std::size_t capacity>
class FixedText {
 public:
  void assign(std::string_view text) { size_ = text.copy(bytes_.data(), capacity); }
  std::string_view view() const { return {bytes_.data(), std::min(size_, capacity)}; }

 private:
  std::size_t size_;
  std::array<char, capacity> bytes_;
};

// Any process may append. Items past the capacity all land in one spare place.
template <typename Item, std::size_t capacity>
class SharedList {
 public:
  Item& append() { return items_[std::min(size_++, capacity)]; }
  std::span<const Item> items() const { return {items_.data(), std::min(size_.load(), capacity)}; }
  const Item& operator[](std::size_t index) const { return items_[std::min(index, capacity)]; }
  std::size_t index_of(const Item& item) const { return &item - items_.data(); }

 private:
  std::atomic<std::size_t> size_;
  std::array<Item, capacity + 1> items_;
};

// A native call in progress.
struct Activation {
  std::uint32_t module;  // an index into Session::modules
  std::uint32_t offset;  // of the instruction, within the module
  std::uint64_t frame;   // the caller's stack pointer, which tells two calls of one function apart
};

// Where a thread was.
struct Scene {
  std::uint32_t depth;
  std::int32_t line;  // in the script, or 0
  FixedText<200> script;
  std::array<Activation, 48> stack;  // innermost first
};

// Names an injection. Allocation order changes from run to run; a context and its hit count seldom do.
struct InjectionPoint {
  std::uint64_t context;  // 0 if there has been none
  std::uint64_t hit;      // within its process
  std::uint64_t ordinal;  // within the run, from 1
};

struct Birth {
  Scene scene;
  std::uint64_t context;
  std::uint64_t ordinal;  // among the births at that context in its process, from 1
  std::uint64_t consult;  // how many its process had made
  std::uint64_t size;
};

struct Sweep {
  enum class Cause { release, own_collection, injected, injected_emergency, injected_young, refusal };
  Scene scene;
  Cause cause;
  InjectionPoint point;  // the latest, whether or not it was the cause
  std::uint64_t consult;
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
  std::uint64_t offset;  // of the access, within the block
  Birth birth;
  Sweep sweep;
  Sweep collection;  // the one in progress at the use, if `in_collection`
  Scene use;
  std::uint64_t consult;  // how many its process had made by the use
};

struct Process {
  std::int32_t pid;
  std::uint32_t interpreter;  // 1 + the module of an interpreter that only hosts the code under test, or 0
  bool ready;
  bool has_leak_checker;
  std::uint64_t consults, requests, injected, injected_young, injected_since_ready, refusals;
  std::uint64_t guarded_frees, unguarded_frees;
  FixedText<400> command;  // each word ends in a zero byte
};

// What all processes know of one context.
struct SharedContext {
  std::atomic<std::uint64_t> id;
  std::atomic<std::uint32_t> hits, births, size_classes;
  std::atomic<bool> refusable;
};

// Takes a run past a bug that is already reported.
struct Detour {
  std::uint64_t context;
  // 0: inject nothing at this context. Otherwise what is born there is never recycled, and nothing is
  // injected for this many consults after each birth.
  std::uint64_t quiet_consults;
  std::uint64_t birth;  // the ordinal of the only birth to spare, or 0 for all

  bool operator==(const Detour&) const = default;
};

enum class Guarding { none, sampled, all };

// What the command asks of a run.
struct Plan {
  FixedText<64> schedule;
  Guarding guarding;
  std::uint64_t last_injection;  // the ordinal after which nothing is injected
  bool checks_leaks;
  FixedText<256> only_module;  // only contexts that pass through it are refusable
  std::uint32_t detour_count;
  std::array<Detour, 256> detours;

  // Where to wait for a debugger: at this point, in the process with this index or this command.
  InjectionPoint stop;
  std::int32_t command_pid;
  std::uint32_t stop_process;
  FixedText<400> stop_command;
};

struct Session {
  Plan plan;
  std::atomic<std::uint64_t> injections;
  std::atomic<std::int32_t> stopped_pid;
  std::array<std::atomic<std::int64_t>, 16> grants_spent;
  std::atomic<bool> marked;
  std::uint32_t marked_process;
  Sweep mark;  // the plan's last injection, or its only one
  SharedList<FixedText<1024>, 1024> modules;
  SharedList<Incident, 1024> incidents;
  SharedList<Process, 1 << 16> processes;
  std::array<SharedContext, 1 << 16> contexts;  // open addressing
};

}  // namespace coalmine::stress
