#include "system/text_file.h"

#include <iterator>
#include <sstream>

#include "system/files.h"
#include "system/text.h"
#include "system/usage_error.h"

namespace coalmine {

std::string read_text_file(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  if (bytes.find('\0') != std::string::npos)
    throw UsageError(path.string() + ": the file is UTF-16 or binary: save it as UTF-8");
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  std::string text;
  for (const std::string_view line : lines_of(bytes)) (text += line) += '\n';
  return text;
}

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace coalmine
