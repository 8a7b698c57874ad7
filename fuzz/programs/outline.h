// The shape of a script in any language, as far as brackets, quotes and indentation show it.
#pragma once

#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace coalmine {

inline bool is_in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; }

struct Span {
  std::size_t begin = 0, end = 0;

  std::size_t size() const { return end - begin; }
  bool holds(const Span& other) const { return begin <= other.begin && other.end <= end; }
  Span inside() const { return {begin + 1, end - 1}; }
  std::string_view of(std::string_view text) const { return text.substr(begin, size()); }
};

// To cut, copy or exchange any of these leaves brackets and quotes whole. Each list is in the order of the
// text.
struct Outline {
  explicit Outline(std::string_view text);

  std::vector<Span> statements;  // whole lines, with the block that they open. Inner ones follow their own.
  std::vector<Span> groups;      // with their brackets
  std::vector<Span> items;       // of a list in brackets, without their commas
  std::vector<Span> strings;     // with their quotes
  std::vector<Span> numbers;
  std::vector<Span> words;
};

std::string replaced(std::string_view text, Span span, std::string_view replacement);

}  // namespace coalmine
