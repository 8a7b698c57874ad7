#include "fuzz/programs/language_entries.h"

#include "system/text.h"

namespace coalmine {
namespace {

// A colon within a word, as in the title of a method, does not end it.
std::string_view head_of(std::string_view line) {
  return line.substr(
      0, std::min({line.find(": "), line.find(":\t"), line.size() - (line.ends_with(':') ? 1 : 0)}));
}

}  // namespace

std::vector<LanguageEntry> entries_of(std::string_view text) {
  std::vector<LanguageEntry> entries;
  int number = 0;
  std::size_t indent = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const std::string_view content = trimmed(line);
    if (content.empty() || line[0] == '#') continue;
    if (const std::size_t blanks = line.find_first_not_of(" \t"); blanks > 0) {
      if (entries.empty()) throw MistakeAt{number, "an indented line must continue an entry"};
      LanguageEntry& entry = entries.back();
      if (entry.text_lines.back() == entry.line) indent = blanks;
      if (entry.text.empty()) entry.text_lines.clear();
      if (!entry.text.empty()) entry.text += '\n';
      entry.text.append(blanks - std::min(indent, blanks), ' ').append(content);
      entry.text_lines.push_back(number);
      continue;
    }
    const std::string_view head = head_of(content);
    const std::string_view keyword = head.substr(0, head.find_first_of(" \t"));
    entries.push_back({number,
                       std::string(keyword),
                       std::string(trimmed(head.substr(keyword.size()))),
                       std::string(trimmed(content.substr(std::min(head.size() + 1, content.size())))),
                       {number}});
  }
  return entries;
}

}  // namespace coalmine
