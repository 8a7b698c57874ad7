#pragma once

#include <string_view>
#include <vector>

namespace coalmine {

// Without their ends, which are LF, CRLF or CR, as in a scenario.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace coalmine
