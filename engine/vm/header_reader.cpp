#include "engine/vm/header_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <locale>
#include <sstream>

#include "engine/heap/heap.h"

namespace coalmine {
namespace {

constexpr std::string_view blanks = " \t\r";
constexpr std::array<std::string_view, 11> keywords{"coalmine",  "ceiling", "inject", "executor",
                                                    "automatic", "expect",  "steps",  "depth",
                                                    "interrupt", "target",  "fault"};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

struct Line {
  explicit Line(std::string_view text, int line_number = 0) : number(line_number) {
    text = trimmed(text.substr(0, text.find('#')));
    const std::string_view word = text.substr(0, text.find_first_of(" \t:"));
    keyword = lower_case(word);
    value = trimmed(text.substr(word.size()));
    while (value.starts_with(':')) value = trimmed(value.substr(1));
  }

  [[noreturn]] void reject(std::string_view wanted) const {
    throw ScenarioError(number, fmt::format("'{}' takes {}, not '{}'", keyword, wanted, value.substr(0, 40)));
  }

  std::uint64_t positive() const {
    std::uint64_t result = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), result);
    if (error != std::errc() || end != value.end() || result == 0) reject("a positive whole number");
    return result;
  }

  // The position of the value among the choices.
  std::size_t choice(std::initializer_list<std::string_view> choices, std::string_view wanted) const {
    const auto* const found = std::find(choices.begin(), choices.end(), lower_case(value));
    if (found == choices.end()) reject(wanted);
    return found - choices.begin();
  }

  std::string keyword;
  std::string_view value;
  int number;
};

void check_version(const Line& line) {
  if (line.keyword != "coalmine") {
    throw ScenarioError(line.number,
                        fmt::format("not a scenario: it must begin with 'coalmine {}'", scenario_format));
  }
  if (line.positive() > scenario_format) {
    throw ScenarioError(line.number,
                        fmt::format("format version {} is newer than this Coalmine, which reads version {}",
                                    line.value, scenario_format));
  }
}

void apply(const Line& line, Scenario& scenario) {
  Header& header = scenario.header;
  if (line.keyword == "ceiling") {
    header.ceiling = read_size(line.value);
    if (header.ceiling.value_or(0) == 0 || *header.ceiling > max_ceiling)
      line.reject("a size such as 64KiB, up to 16GiB");
  } else if (line.keyword == "inject") {
    header.inject = line.value;
    scenario.inject_line = line.number;
  } else if (line.keyword == "executor") {
    const std::size_t choice = line.choice({"tree", "bytecode", "both"}, "tree, bytecode or both");
    if (choice < 2) header.executor = static_cast<ExecutorKind>(choice);
  } else if (line.keyword == "automatic") {
    header.automatic = line.choice({"off", "on"}, "on or off") == 1;
  } else if (line.keyword == "expect") {
    header.expect =
        static_cast<Ending>(line.choice({"completes", "error", "refusal"}, "completes, error or refusal"));
  } else if (line.keyword == "steps") {
    header.steps = line.positive();
  } else if (line.keyword == "depth") {
    header.depth = line.positive();
  } else if (line.keyword == "interrupt") {
    header.interrupt = line.positive();
  } else if (line.keyword == "target") {
    header.target = line.value;
  } else {
    header.faults.emplace_back(line.value);
    scenario.fault_line = line.number;
  }
}

}  // namespace

std::optional<std::size_t> read_size(std::string_view text) {
  double number = 0;
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
  std::istringstream stream(digits);  // libc++ 19 has no from_chars for a double
  stream.imbue(std::locale::classic());
  if (!(stream >> number) || !stream.eof()) return std::nullopt;
  const std::string unit = lower_case(trimmed(text.substr(digits.size())));
  const std::size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  if (power == std::string_view::npos) return std::nullopt;
  const std::string_view suffix = std::string_view(unit).substr(unit.empty() ? 0 : 1);
  if (!suffix.empty() && (power == 0 ? suffix != "ytes" : suffix != "b" && suffix != "ib"))
    return std::nullopt;
  number *= static_cast<double>(std::size_t{1} << (10 * power));
  if (number <= 0x1p53) return static_cast<std::size_t>(number);
  return std::nullopt;
}

bool is_header_line(std::string_view line_text) {
  const Line line(line_text);
  return std::find(keywords.begin(), keywords.end(), line.keyword) != keywords.end() && !line.value.empty() &&
         line.value[0] != '=' && line.value[0] != '(';
}

int read_header(std::string_view& text, Scenario& scenario) {
  std::vector<std::string> seen;
  int number = 1;
  for (; !text.empty(); ++number) {
    const std::string_view line_text = text.substr(0, text.find('\n'));
    const Line line(line_text, number);
    if (!line.keyword.empty() || !line.value.empty()) {
      if (!seen.empty() && !is_header_line(line_text)) break;
      if (std::find(seen.begin(), seen.end(), line.keyword) != seen.end()) {
        throw ScenarioError(number, fmt::format("'{}' is given twice", line.keyword));
      }
      seen.empty() ? check_version(line) : apply(line, scenario);
      if (line.keyword != "fault") seen.push_back(line.keyword);
    }
    text.remove_prefix(std::min(line_text.size() + 1, text.size()));
  }
  if (seen.empty()) throw ScenarioError(1, "the file is empty: a scenario begins with 'coalmine 1'");
  return number;
}

}  // namespace coalmine
