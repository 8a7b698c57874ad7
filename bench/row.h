#pragma once

#include <fmt/core.h>

#include <string_view>

namespace coalmine {

// A row of the table that ci/bench prints.
inline void print_row(std::string_view what, std::string_view against, std::string_view measured,
                      std::string_view target, bool met) {
  fmt::print("| {} | {} | {} | {} | {} |\n", what, against, measured, target, met ? "met" : "**missed**");
}

}  // namespace coalmine
