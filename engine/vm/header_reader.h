// The lines of a scenario that come before its expressions.
#pragma once

#include <string_view>

#include "engine/vm/scenario.h"

namespace coalmine {

// Whether the line is a header line, and not an expression that begins with the same word.
bool is_header_line(std::string_view line);

// Consumes the header from the front of `text`, and returns the number of the line that follows it.
int read_header(std::string_view& text, Scenario& scenario);

}  // namespace coalmine
