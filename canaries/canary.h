// A canary is a cell that records its own recycling, in a ledger outside the heap.
#pragma once

#include <cstdint>

#include "engine/heap/heap.h"
#include "engine/vm/function_table.h"

namespace coalmine {

// Make it the heap's seam, or part of it, for `canary()` to write to it.
struct CanaryLedger {
  std::uint64_t born = 0;
  std::uint64_t recycled = 0;
  // Since they were last cleared, a collection has reached a canary only through the nursery or a root frame,
  // and only through a frame.
  bool in_flight = false;
  bool frame_only = false;
};

class Canary : public CellWithDestructor {
 public:
  static constexpr std::string_view type_name = "canary";

  static Canary& make(Heap& heap, CanaryLedger* ledger);

  explicit Canary(CanaryLedger* ledger);
  ~Canary();
  void trace(Tracer& tracer) const;

 private:
  CanaryLedger* ledger_;  // null where nothing is watching
};

// The forms, the builtins and `canary()`.
struct StandardFunctions : FunctionTable {
  StandardFunctions();
};

}  // namespace coalmine
