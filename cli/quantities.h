// Sizes, times and counts as people type and read them. The parsers throw std::invalid_argument.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace coalmine {

// 65536, 64k, 64KiB, "64 KiB" or 1.5M. Every unit is binary.
std::uint64_t parse_size(std::string_view text);

// 90, 250ms, 90s, 5m or 8h, as seconds.
double parse_duration(std::string_view text);

// A decimal `unsigned` or `double` that is not negative.
template <typename Number>
Number parse_number(std::string_view text);

std::string size_text(std::uint64_t bytes);   // "1.5 MiB"
std::string duration_text(double seconds);    // "1m30s"
std::string count_text(std::uint64_t count);  // "65,534"

}  // namespace coalmine
