// Names for the files that campaigns and replays write.
#pragma once

#include <string>
#include <string_view>

namespace coalmine {

// The text, cut down to what is safe in a file name, a header line and a shell.
std::string plain_name(std::string_view text);
// Sixteen hexadecimal digits.
std::string digest(std::string_view contents);
// Whether the name is one of those, or one that libFuzzer gives.
bool is_digest(std::string_view name);
bool is_libfuzzers_digest(std::string_view name);

}  // namespace coalmine
