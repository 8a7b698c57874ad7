// What LeakSanitizer found at the end of a run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "stress/driver/runs/run.h"

namespace coalmine::stress {

struct Leak {
  std::string module;  // with `offset`, the code that called malloc
  std::uint64_t offset = 0;
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;
};

using Leaks = std::map<std::string, Leak>;  // by the caller of malloc

Leaks leaks_in(const Run& run);
Leaks leaks_in(const std::string& text);

// Why leaks could not be checked in this run, or nothing.
std::optional<std::string> leak_check_failure(const Run& run);

// A place that lost more blocks than it usually does.
std::optional<Leak> new_leak(const Leaks& leaks, const Leaks& usual);

}  // namespace coalmine::stress
