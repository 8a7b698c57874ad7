// Text to tree. Line ends matter only between statements, so a call may span lines.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "engine/language/header_reader.h"

namespace coalmine {
namespace {

// What a program takes in memory, at most: in its text, its tree, its resolved form and its bytecode.
constexpr std::size_t bytes_per_character = 4;
constexpr std::size_t bytes_per_node = 512;
constexpr std::size_t bytes_per_capture = 96;  // a name may be captured by every `fn` around it
constexpr std::size_t free_program_bytes = 128 << 10;

// However large it is.
bool is_spelled_as_a_size(std::string_view word) {
  const std::string unit(std::ranges::find_if_not(word, is_digit), word.end());
  return unit.size() < word.size() && read_size("0" + unit);
}

class Reader {
 public:
  Reader(Source& source, std::size_t max_program_bytes)
      : source_(source), text_(source.text), max_program_bytes_(max_program_bytes) {}

  std::size_t program_bytes() const { return std::max(bytes_, free_program_bytes) - free_program_bytes; }
  void count(std::size_t bytes) {
    bytes_ += bytes;
    if (program_bytes() > max_program_bytes_)
      source_.fail("the program is too large to fit under a ceiling of {}", print_size(max_program_bytes_));
  }

  void read_statements(std::vector<Node>& body) {
    for (skip_space(true); !text_.empty(); skip_space(true)) {
      const std::string_view start = text_;
      read_expression(append(body, 8), 1);
      skip_space(false);
      if (accept(';') || text_.empty() || text_[0] == '\n') continue;
      if (is_header_line(start.substr(0, start.find('\n'))))
        return source_.fail("'{}' belongs in the header, above the first expression", body.back().text);
      if (body.size() == 1 && body[0].kind == Node::Kind::name)
        return source_.fail("unknown header line '{}'", body[0].text);
      source_.fail("expected the end of the line, but found {}", next_thing());
    }
  }

 private:
  static Node& append(std::vector<Node>& nodes, std::size_t usual_count) {
    if (nodes.empty()) nodes.reserve(usual_count);
    return nodes.emplace_back();
  }

  std::string next_thing() const {
    if (text_.empty()) return "the end of the file";
    if (text_.starts_with("“") || text_.starts_with("”")) return "a curly quote: strings take straight ones";
    if (text_.starts_with("\u00a0")) return "a no-break space";
    const auto byte = static_cast<unsigned char>(text_[0]);
    return std::isgraph(byte) != 0 ? fmt::format("'{}'", text_[0]) : fmt::format("the byte 0x{:02x}", byte);
  }

  void skip_space(bool across_lines) {
    while (!text_.empty()) {
      const char c = text_[0];
      if (c == '#') {
        text_.remove_prefix(std::min(text_.find('\n'), text_.size()));
      } else if (c == ' ' || c == '\t' || c == '\r' || (c == '\n' && across_lines)) {
        source_.line += c == '\n' ? 1 : 0;
        text_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  bool accept(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    return take_while(text_, [](char c) {
      return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    });
  }

  void read_expression(Node& node, std::size_t depth) {
    skip_space(true);
    if (depth > max_nesting) return source_.fail("nested too deeply: the limit is {}", max_nesting);
    node.line = source_.line;
    count(bytes_per_node);
    if (accept('"')) return read_string(node);
    if (!text_.empty() && (text_[0] == '-' || is_digit(text_[0]))) return read_integer(node);

    const std::string_view name = word();
    if (name.empty()) return source_.fail("expected an expression, but found {}", next_thing());
    if (name == "nil") return;
    node.kind = Node::Kind::name;
    node.text = name;
    skip_space(false);
    if (accept('=')) {
      node.kind = Node::Kind::assign;
      read_expression(append(node.operands, 1), depth + 1);
    } else if (accept('(')) {
      node.kind = Node::Kind::call;
      const std::size_t outer = std::exchange(functions_around_, functions_around_ + (name == "fn" ? 1 : 0));
      read_operands(node, depth + 1);
      functions_around_ = outer;
    }
    if (node.kind != Node::Kind::call) count(functions_around_ * bytes_per_capture);
  }

  void read_operands(Node& call, std::size_t depth) {
    for (skip_space(true); !accept(')'); skip_space(true)) {
      if (text_.empty()) {
        source_.line = call.line;
        return source_.fail("the call to '{}' has no closing ')'", call.text);
      }
      read_expression(append(call.operands, 4), depth);
      skip_space(true);
      if (!accept(',') && !text_.empty() && text_[0] != ')') {
        return source_.fail("expected ',' or ')' in the call to '{}' from line {}, but found {}", call.text,
                            call.line, next_thing());
      }
    }
  }

  void read_integer(Node& node) {
    node.kind = Node::Kind::integer;
    const bool negative = accept('-');
    std::string digits(word());
    if (text_.starts_with('.')) return source_.fail("numbers are whole");
    std::erase(digits, '_');
    const std::optional<std::size_t> magnitude = read_size(digits);
    if (!magnitude && !is_spelled_as_a_size(digits))
      return source_.fail("'{:.40}' is not an integer, or a size such as 64KiB", digits);
    if (!magnitude || *magnitude > std::size_t{max_literal} + (negative ? 1 : 0))
      return source_.fail("the integer does not fit in 63 bits");
    node.number = static_cast<std::int64_t>(*magnitude) * (negative ? -1 : 1);
  }

  void read_string(Node& node) {
    node.kind = Node::Kind::string;
    while (true) {
      node.text += take_while(text_, [](char c) { return c != '"' && c != '\\' && c != '\n'; });
      if (accept('"')) return;
      if (!accept('\\')) return source_.fail("the string has no closing quote on its line");
      node.text += escaped();
    }
  }

  char escaped() {
    for (const auto* pair : {"n\n", "t\t", "r\r", "\"\"", "\\\\"}) {
      if (accept(pair[0])) return pair[1];
    }
    unsigned char byte = 0;
    if (!accept('x') || text_.size() < 2 ||
        std::from_chars(&text_[0], &text_[1] + 1, byte, 16).ptr != text_.data() + 2) {
      source_.fail(R"(unknown escape in a string: use \n, \t, \r, \", \\ or \xHH)");
      return {};
    }
    text_.remove_prefix(2);
    return static_cast<char>(byte);
  }

  Source& source_;
  std::string_view& text_;
  std::size_t max_program_bytes_;
  std::size_t bytes_ = 0;
  std::size_t functions_around_ = 0;
};

// Checks that the bytes are text, and takes out the differences between editors. `copy` may get the result.
void normalise(Source& source, std::string& copy) {
  std::string_view& text = source.text;
  if (text.size() > max_scenario_bytes) return source.fail("the file is too large: the limit is 1 MiB");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return source.fail("the file is UTF-16: save it as UTF-8");
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    source.line += static_cast<int>(std::count(text.begin(), text.begin() + nul, '\n'));
    return source.fail("the file is binary, not a scenario: it has a NUL byte");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  // A CR by itself ends a line too, or a comment would swallow the rest of such a file.
  for (std::size_t cr = text.find('\r'); cr != std::string_view::npos; cr = text.find('\r', cr + 1)) {
    if (text.substr(cr + 1).starts_with('\n')) continue;
    if (copy.empty()) copy = text;
    copy[cr] = '\n';
  }
  if (!copy.empty()) text = copy;
}

// Once the header has been read, `max_program_bytes` gives the limit for the rest.
template <typename Limit>
std::optional<ScenarioError> read_within(std::string_view text, Scenario& scenario, Limit max_program_bytes) {
  Source source{text};
  std::string copy;
  normalise(source, copy);
  read_header(source, scenario);
  Reader reader(source, max_program_bytes());
  reader.count(text.size() * bytes_per_character);
  reader.read_statements(scenario.body);
  scenario.program_bytes = reader.program_bytes();
  return std::move(source.error);
}

}  // namespace

std::optional<ScenarioError> try_read_scenario(std::string_view text, Scenario& scenario) {
  return read_within(text, scenario, [] { return SIZE_MAX; });
}

Scenario read_scenario(std::string_view text) {
  Scenario scenario;
  if (auto error = try_read_scenario(text, scenario)) throw std::move(*error);
  return scenario;
}

Scenario read_scenario_under_ceiling(std::string_view text, std::optional<std::size_t> ceiling) {
  Scenario scenario;
  const auto final_ceiling = [&] {
    if (ceiling) scenario.header.ceiling = ceiling;
    return scenario.header.ceiling.value_or(default_ceiling);
  };
  if (auto error = read_within(text, scenario, final_ceiling)) throw std::move(*error);
  return scenario;
}

}  // namespace coalmine
