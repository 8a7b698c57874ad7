#include "engine/heap/host.h"

#include <fmt/core.h>

#include <utility>

namespace coalmine {

void HostLoop::warn(std::string_view message) { fmt::print(stderr, "warning: {}\n", message); }

void HostLoop::turn() {
  for (const auto& task : std::exchange(tasks_, {})) task();
}

}  // namespace coalmine
