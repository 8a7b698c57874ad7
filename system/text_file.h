// Files that people type.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace coalmine {

// Without a byte-order mark, and with LF at the end of every line. Throws UsageError if the file cannot be
// read, or is UTF-16 or binary.
std::string read_text_file(const std::filesystem::path& path);

// What stands between spaces, tabs and the ends of lines.
std::vector<std::string> words_of(std::string_view text);

}  // namespace coalmine
