#include "engine/heap/errors.h"

#include <fmt/core.h>

#include <array>

namespace coalmine {

std::string_view name_of(Path path) {
  constexpr std::array names{"charge", "gate", "stack settle", "checkpoint"};
  return names.at(static_cast<std::size_t>(path));
}

std::string_view name_of(Reason reason) {
  constexpr std::array names{"too-large", "floor", "reentrant", "live-set", "fragmentation", "injected"};
  return names.at(static_cast<std::size_t>(reason));
}

std::string describe(const Refusal& refusal) {
  constexpr std::array causes{"the request is larger than the ceiling",
                              "the last collection showed that it cannot fit",
                              "the request came from inside the collector",
                              "a full collection did not make room",
                              "fragmentation: the bytes fit, but not beside the gaps in the heap's pages",
                              "the refusal was injected"};
  std::string text = fmt::format("{}: the {} at {} refused {} bytes with {} of {} in use: {}",
                                 refusal.path == Path::gate ? "MemoryLimitError" : "RangeError",
                                 name_of(refusal.path), refusal.site, refusal.bytes, refusal.used,
                                 refusal.ceiling, causes.at(static_cast<std::size_t>(refusal.reason)));
  if (refusal.pinned_bytes > 0) {
    text += fmt::format("; the nursery pins {} bytes", refusal.pinned_bytes);
    if (!refusal.pinned_by.empty()) text += fmt::format(" in {}", refusal.pinned_by);
  }
  if (refusal.waiting_bytes > 0) text += fmt::format("; {} bytes wait on finalizers", refusal.waiting_bytes);
  return text;
}

}  // namespace coalmine
