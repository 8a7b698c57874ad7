#include "canaries/budget_log.h"

#include <fmt/core.h>

#include "canaries/block_history.h"

namespace coalmine {

BudgetEvent BudgetEvent::of(Collection collection, std::size_t used) {
  return {collection.scope == Scope::full ? "a full collection" : "a young collection",
          name_of(collection.cause), used};
}

BudgetEvent BudgetEvent::of(const Refusal& refusal) {
  return {"a refusal", name_of(refusal.reason), refusal.used, refusal.site, refusal.bytes};
}

BudgetEvent BudgetEvent::of(Ending ending, std::size_t used) { return {"the end", name_of(ending), used}; }

std::string BudgetEvent::describe() const {
  return fmt::format("{} ({}){} with {} bytes in use", what, why,
                     site.empty() ? "" : fmt::format(" of {} bytes at {}", bytes, site), used);
}

void BudgetLog::add(const BudgetEvent& event, bool empties_pages) {
  constexpr std::size_t max_entries = 100'000;
  is_cut |= entries.size() == max_entries;
  if (is_cut) return;
  if (entries.empty()) entries.reserve(16);
  entries.push_back({event, native_calls, empties_pages});
}

}  // namespace coalmine
