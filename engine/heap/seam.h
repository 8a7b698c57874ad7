// The one place where a harness meets the engine. A heap with an armed seam sends every consult down its slow
// path; without a seam, none of this costs anything. Any event outside the collector may throw to end the
// run.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/heap/errors.h"
#include "engine/heap/sites.h"
#include "engine/heap/value.h"

namespace coalmine {

class ValueList;
class WeakReference;

struct Request {
  Path path = Path::charge;
  const ConsultSite* site = nullptr;
  std::size_t bytes = 0;
  bool needs_block = false;  // then it needs a place in a page too
};

enum class Scope { young, full };
enum class Cause { requested, threshold, pressure, last_resort, low_memory, injected };

struct Collection {
  Scope scope = Scope::full;
  Cause cause = Cause::requested;
};

// Bytes outside the heap are counted twice: by the charge or the stack that owns them, and by the budget.
enum class ExternalChange { of_owner, of_budget };

enum class HandleEvent { armed, queued, running, disposed };

// What a heap still had when it was destroyed.
struct Leftovers {
  std::size_t charged_bytes = 0;
  std::size_t native_blocks = 0;
  std::size_t roots = 0;
};

class Seam {
 public:
  virtual ~Seam() = default;

  // An idle seam leaves the fast paths as they ship, and so hears only of the consults that miss them.
  virtual bool is_armed() const { return true; }

  // Before the budget decides. It may collect, and returns true to inject a refusal.
  virtual bool consult(const Request&) { return false; }
  virtual void granted(const Request&) {}
  virtual void refused(const Refusal&) {}
  virtual void released() {}

  virtual void collecting(Collection) {}
  // Between marking and sweeping. The result is noted in every block that is then swept.
  virtual std::uint32_t marked(Collection) { return 0; }
  virtual void collected(Collection) {}

  virtual void stack_growing(std::size_t /*bytes*/, std::size_t /*largest_stack*/) {}
  virtual void handle_changed(const Cell* /*wrapper*/, HandleEvent) {}
  virtual void entry_ended(bool /*by_uncatchable_error*/) {}
  virtual void guest_safe_point_passed() {}
  virtual void low_memory_notice_ended() {}
  virtual void tearing_down() {}
  virtual void torn_down(Leftovers) {}

  // The rest are too frequent for the plain build.
  virtual void born(Block&) {}
  virtual void weak_reference_born(const WeakReference&) {}
  virtual void used_after_sweep(const Block&, Use) {}
  virtual void step_began(bool /*is_native_call*/) {}  // its call record is on top
  virtual void guest_ran() {}
  virtual void scanned(std::size_t /*bytes*/) {}
  virtual void safe_point(std::size_t /*still_pinned*/, std::size_t /*named*/) {}
  // A hole as the value means that the key was removed.
  virtual void stored(const Cell& /*owner*/, Value /*key*/, Value /*value*/) {}
  virtual void resized(const Cell& /*array*/, std::size_t /*length*/) {}
  virtual void external_bytes_changing(ExternalChange) {}
};

// Sees what happens to one block of the checked build, in more detail than a fuzzer could afford. It must not
// throw.
class BlockWatcher {
 public:
  virtual ~BlockWatcher() = default;

  virtual void used(Use) = 0;
  virtual void write_barrier_ran(const Cell& owner) = 0;
  // Of the nursery and the root frames. A scope that is releasing has the entries from `first` on.
  virtual void pinned() = 0;
  virtual void releasing(const ValueList& list, std::size_t first) = 0;
  virtual void released() = 0;
};

}  // namespace coalmine
