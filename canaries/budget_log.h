// What the budget did in a run with nothing injected, for a run with an idle seam to repeat.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/heap/seam.h"
#include "engine/language/scenario.h"

namespace coalmine {

// A collection, a refusal, or the end of the program.
struct BudgetEvent {
  static BudgetEvent of(Collection collection, std::size_t used);
  static BudgetEvent of(const Refusal& refusal);
  static BudgetEvent of(Ending ending, std::size_t used);

  bool operator==(const BudgetEvent&) const = default;
  std::string describe() const;

  std::string_view what;
  std::string_view why;
  std::size_t used = 0;
  std::string_view site;  // these two are a refusal's
  std::size_t bytes = 0;
};

struct BudgetLog {
  struct Entry {
    BudgetEvent event;
    std::uint64_t native_calls;  // that had begun by then
    bool empties_pages;          // a collection that leaves more empty pages than may stay resident
  };

  void call_began() { native_calls += is_cut ? 0 : 1; }
  void add(const BudgetEvent& event, bool empties_pages = false);

  std::vector<Entry> entries;
  std::uint64_t native_calls = 0;
  bool is_cut = false;  // then it holds good only until the last of those calls begins
};

}  // namespace coalmine
