#include "fuzz/replay/file_names.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <cctype>

namespace coalmine {
namespace {

bool is_hexadecimal(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

std::string plain_name(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string name;
  for (const char c : text.substr(0, longest)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c == '.' && !name.empty())) {
      name += c;
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "unnamed" : name;
}

std::string digest(std::string_view contents) {
  return fmt::format("{:016x}", XXH3_64bits(contents.data(), contents.size()));
}

bool is_digest(std::string_view name) { return is_hexadecimal(name, 16) || is_libfuzzers_digest(name); }

bool is_libfuzzers_digest(std::string_view name) { return is_hexadecimal(name, 40); }

}  // namespace coalmine
