#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace coalmine {

// Nothing unless all of the text is one decimal number that the type can hold.
template <typename Number>
std::optional<Number> number_from(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace coalmine
