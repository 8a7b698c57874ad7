#include "findings/suppressions.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "findings/finding.h"
#include "system/text.h"
#include "system/text_file.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

// C++ names may have a # of their own, but never after a blank.
std::string_view without_comment(std::string_view line) {
  return line.starts_with('#') ? "" : line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

std::string pattern_in(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view kind = trimmed(line.substr(0, colon));
  const std::string_view place = colon == std::string::npos ? "" : trimmed(line.substr(colon + 1));
  if (place.empty()) {
    throw UsageError(
        fmt::format("'{}' is not a signature; write KIND:PLACE, as in swept-in-flight:list_append", line));
  }
  if (kind != "*") finding_kind_named(kind);
  std::string pattern;
  for (const char c : fmt::format("{}:{}", kind, place))
    pattern += c == '*' ? std::string{c} : std::string{'\\', c};
  return pattern;
}

}  // namespace

Suppressions::Suppressions(const std::string& path) {
  if (path.empty()) return;
  const std::string text = read_text_file(path);
  int number = 0;
  for (const std::string_view written : lines_of(text)) {
    const std::string place = fmt::format("{}:{}", path, ++number);
    try {
      const std::string_view line = trimmed(without_comment(trimmed(written)));
      if (!line.empty()) lines_.push_back({place, std::string(line), pattern_in(line)});
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", place, error.what()));
    }
  }
}

bool Suppressions::Line::matches(const std::string& signature) const {
  return fnmatch(pattern.c_str(), signature.c_str(), 0) == 0;
}

bool Suppressions::covers(const std::string& signature) const {
  return std::ranges::any_of(lines_, [&](const Line& line) { return line.matches(signature); });
}

void Suppressions::list_unmatched(Report& report) const {
  Table table{"Known bugs that matched nothing in this run", {"line", "signature"}};
  for (const Line& line : lines_) {
    const auto is_matched = [&](const Finding& finding) { return line.matches(finding.signature); };
    if (std::ranges::none_of(report.findings, is_matched)) table.rows.push_back({line.place, line.text});
  }
  if (!table.rows.empty()) report.tables.push_back(std::move(table));
}

}  // namespace coalmine
