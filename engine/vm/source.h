// The part of a scenario's text that is still to be read.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string_view>

#include "engine/vm/scenario.h"

namespace coalmine {

struct Source {
  // Keeps the first error and drops the text, so that every reader soon returns. It does not throw: most of
  // what a fuzzer makes is refused, and unwinding takes longer than reading.
  template <typename... Args>
  void fail(fmt::format_string<Args...> cause, Args&&... args) {
    if (!error) error.emplace(line, fmt::format(cause, std::forward<Args>(args)...));
    text = {};
  }

  std::string_view text;
  int line = 1;
  std::optional<ScenarioError> error;
};

}  // namespace coalmine
