#include "fuzz/programs/outline.h"

#include <algorithm>

#include "system/text.h"

namespace coalmine {
namespace {

constexpr std::string_view openers = "([{", closers = ")]}";
constexpr std::size_t none = std::string_view::npos;

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() && is_in_word(text[at])) ++at;
  return at;
}

// A quote that its line does not close is an apostrophe, as in a comment.
std::size_t end_of_string(std::string_view text, std::size_t begin) {
  const std::string_view quote = text.substr(begin, text.substr(begin).starts_with(R"(""")") ? 3 : 1);
  if (quote == "'" && begin > 0 && is_in_word(text[begin - 1])) return none;
  for (std::size_t at = begin + quote.size(); at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text.substr(at).starts_with(quote)) return at + quote.size();
    if (text[at] == '\n' && quote.size() == 1 && quote != "`") break;
  }
  return none;
}

struct Line {
  Span span;
  std::string_view content;
  std::size_t indent;
  std::size_t reach;  // the end of the last group or string that begins in it
  std::size_t limit;  // the closing bracket of the group that it begins in, or 0 within a string
};

std::vector<Line> lines_in(std::string_view text, const Outline& outline) {
  std::vector<Line> lines;
  for (std::size_t at = 0; at < text.size(); at = lines.back().span.end) {
    const Span span{at, std::min(text.find('\n', at), text.size() - 1) + 1};
    const std::string_view whole = span.of(text);
    const std::string_view content = trimmed(whole.substr(0, whole.find_first_of("\r\n")));
    lines.push_back({span, content, whole.find_first_not_of(" \t"), span.end, text.size()});
  }
  for (const std::vector<Span>* spans : {&outline.groups, &outline.strings}) {
    for (const Span& span : *spans) {
      auto line = std::ranges::upper_bound(lines, span.begin, {}, [](const Line& l) { return l.span.end; });
      line->reach = std::max(line->reach, span.end);
      for (++line; line != lines.end() && line->span.begin < span.end; ++line)
        line->limit = spans == &outline.strings ? 0 : span.end - 1;
    }
  }
  return lines;
}

// Such as `else` and `end`, which stand at the indentation of the line that opened their block.
bool continues_block(std::string_view content) {
  constexpr std::string_view words[] = {"end",     "else",   "elif",   "elseif", "elsif",
                                        "until",   "fi",     "done",   "catch",  "except",
                                        "finally", "rescue", "ensure", "when",   "esac"};
  return std::ranges::count(words, content.substr(0, end_of_word(content, 0))) > 0;
}

std::vector<Span> statements_in(const std::vector<Line>& lines) {
  std::vector<Span> statements;
  for (auto first = lines.begin(); first != lines.end(); ++first) {
    if (first->content.empty() || continues_block(first->content)) continue;
    std::size_t end = first->span.end, reach = first->reach;
    for (auto line = first + 1; line != lines.end() && end <= first->limit; ++line) {
      if (line->content.empty()) continue;
      const bool is_in_block =
          line->indent > first->indent || (line->indent == first->indent && continues_block(line->content));
      if (line->span.begin >= reach && !is_in_block) break;
      end = line->span.end;
      reach = std::max(reach, line->reach);
    }
    if (end <= first->limit) statements.push_back({first->span.begin, end});
  }
  return statements;
}

}  // namespace

Outline::Outline(std::string_view text) {
  std::vector<std::vector<std::size_t>> open;  // of each group: its bracket, and its commas so far
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char c = text[at];
    end = at + 1;
    if (is_in_word(c)) {
      end = end_of_word(text, at);
      (c >= '0' && c <= '9' ? numbers : words).push_back({at, end});
    } else if ((c == '"' || c == '\'' || c == '`') && end_of_string(text, at) != none) {
      end = end_of_string(text, at);
      strings.push_back({at, end});
    } else if (openers.find(c) != none) {
      open.push_back({at});
    } else if (c == ',' && !open.empty()) {
      open.back().push_back(at);
    } else if (!open.empty() && c == closers[openers.find(text[open.back()[0]])]) {
      std::vector<std::size_t>& bounds = open.back();
      groups.push_back({bounds[0], end});
      bounds.push_back(at);
      for (std::size_t i = 1; i < bounds.size(); ++i) {
        if (bounds[i - 1] + 1 < bounds[i]) items.push_back({bounds[i - 1] + 1, bounds[i]});
      }
      open.pop_back();
    }
  }
  std::ranges::sort(groups, {}, &Span::begin);
  std::ranges::sort(items, {}, &Span::begin);
  statements = statements_in(lines_in(text, *this));
}

std::string replaced(std::string_view text, Span span, std::string_view replacement) {
  return std::string(text).replace(span.begin, span.size(), replacement);
}

}  // namespace coalmine
