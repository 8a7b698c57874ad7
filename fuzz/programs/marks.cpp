#include "fuzz/programs/marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "system/numbers.h"
#include "system/text.h"

namespace coalmine {
namespace {

void append_without_addresses(std::string_view line, std::string& out) {
  for (std::size_t at = 0; (at = line.find("0x")) != std::string_view::npos;) {
    out += line.substr(0, at + 2);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789abcdefABCDEF", at + 2), line.size()));
  }
  (out += line) += '\n';
}

}  // namespace

std::string settings_line(std::string_view comment, std::string_view settings) {
  return fmt::format("{} {} {}\n", comment, settings_label, settings);
}

std::string_view take_word(std::string_view& mark) {
  const std::string_view word = mark.substr(0, mark.find(' '));
  mark.remove_prefix(std::min(word.size() + 1, mark.size()));
  return word;
}

std::string gist_of_error(std::string_view message) {
  // The script's path and line come first, and what is quoted or comes late is mostly the operands' own text.
  constexpr std::size_t most = 60;
  if (const std::size_t end = message.find(": "); end < message.find(' ')) message.remove_prefix(end + 2);
  std::string gist;
  for (std::size_t i = 0; i < message.size() && gist.size() < most; ++i) {
    const char c = message[i];
    if (c == '\'' || c == '"') i = std::min(message.find(c, i + 1), message.size());
    if (message.substr(i).starts_with(", got ") || message.substr(i).starts_with("0x")) break;
    if (std::isalpha(static_cast<unsigned char>(c)) != 0 || c == ' ') gist += c;
  }
  return gist;
}

Marks read_marks(std::string_view output) {
  Marks marks;
  bool is_steady = true, has_erred = false;
  int steps = 0;
  for (const std::string_view line : lines_of(output)) {
    std::string_view mark = line;
    const std::string_view name = take_word(mark) == "@@" ? take_word(mark) : "";
    if (name == "step") {
      marks.passed_first_statement |= ++steps == 2 && !has_erred;
    } else if (name == "ok") {
      const int number = number_from<int>(take_word(mark)).value_or(0);
      marks.successful_calls.push_back({std::string(take_word(mark)), number});
    } else if (name == "error") {
      has_erred = true;
      marks.kinds_of_error.push_back(std::hash<std::string>()(gist_of_error(mark)));
    } else if (name == "refused") {
      has_erred = marks.caught_refusal = true;
    } else if (name == "fail" && !marks.failure) {
      marks.failure = {std::string(take_word(mark)), std::string(take_word(mark)), std::string(mark)};
    }
    is_steady &= name != "refused" && name != "unsteady";
    if (is_steady) append_without_addresses(name == "error" ? "@@ error" : line, marks.steady_output);
  }
  return marks;
}

}  // namespace coalmine
