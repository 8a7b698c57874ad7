#include "canaries/tally.h"

#include <string>
#include <utility>

#include "engine/heap/errors.h"

namespace coalmine {
namespace {

constexpr std::pair<const char*, std::uint64_t Tally::*> fields[] = {
    {"consults", &Tally::consults},
    {"injected", &Tally::injected},
    {"forced", &Tally::forced},
    {"swept", &Tally::swept},
    {"in_flight", &Tally::in_flight},
    {"frame_only", &Tally::frame_only},
    {"controls_swept", &Tally::controls_swept},
    {"refusals_checked", &Tally::refusals_checked},
    {"finalizers", &Tally::finalizers},
    {"stack_growths", &Tally::stack_growths},
};

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto& [name, field] : fields) this->*field += other.*field;
  for (std::size_t reason = 0; reason < refusals.size(); ++reason) refusals[reason] += other.refusals[reason];
  return *this;
}

Counts Tally::counts() const {
  Counts counts{{"refusals", 0}};
  for (const auto& [name, field] : fields) counts[name] = this->*field;
  for (std::size_t reason = 0; reason < refusals.size(); ++reason) {
    if (refusals[reason] == 0) continue;
    counts["refusals"] += counts["refusals." + std::string(name_of(static_cast<Reason>(reason)))] =
        refusals[reason];
  }
  return counts;
}

}  // namespace coalmine
