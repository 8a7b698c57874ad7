#include "cli/flag_values.h"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include "engine/language/sizes.h"
#include "system/numbers.h"

namespace coalmine {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw std::invalid_argument(fmt::format("'{}' is not {}", text, wanted));
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  const std::optional<std::size_t> size = read_size(text);
  if (!size) refuse(text, "a size such as 65536, 64KiB or 1.5M, below 2^63 bytes");
  return *size;
}

double parse_duration(std::string_view text) {
  const std::map<std::string, double> units{{"", 1},   {"ms", 0.001}, {"s", 1},
                                            {"m", 60}, {"h", 3600},   {"d", 86400}};
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  std::string unit;
  for (const unsigned char c : text.substr(digits.size())) unit += static_cast<char>(std::tolower(c));
  unit.erase(0, unit.find_first_not_of(' '));

  const std::optional<double> amount = number_from<double>(digits);
  if (!amount || !units.contains(unit)) refuse(text, "a time such as 90s, 5m or 8h");
  const double number = *amount * units.at(unit);
  // The limit, 31 years, keeps a deadline within the range of the clocks.
  if (number >= 1e9) throw std::invalid_argument(fmt::format("'{}' is too large", text));
  return number;
}

template <typename Number>
Number parse_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::result_out_of_range) refuse(text, "in range");
  if (error != std::errc() || end != text.end() || text.starts_with('-') || !std::isfinite(number)) {
    refuse(text, std::is_integral_v<Number> ? "a whole number, 0 or more" : "a number, 0 or more");
  }
  return number;
}
template unsigned parse_number(std::string_view);
template double parse_number(std::string_view);

}  // namespace coalmine
