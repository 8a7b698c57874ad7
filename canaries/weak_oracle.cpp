#include "canaries/weak_oracle.h"

namespace coalmine {

std::optional<Finding> WeakOracle::check() {
  std::erase_if(references_, [](const Copy& copy) { return !is_marked(copy.reference); });
  for (auto& [reference, target] : references_) {
    if (target.is_cell() && !is_marked(target.address())) target = {};
    if (reference->target() == target) continue;
    return make_finding(FindingKind::finalizer, "weak-reference",
                        target.is_nil() ? "a weak reference kept a value that is about to be swept"
                                        : "a weak reference lost a value that survives the collection");
  }
  return std::nullopt;
}

}  // namespace coalmine
