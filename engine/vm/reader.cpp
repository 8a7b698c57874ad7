// Text to tree. Line ends matter only between statements, so a call may span lines.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/heap/value.h"
#include "engine/vm/header_reader.h"

namespace coalmine {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class Reader {
 public:
  Reader(std::string_view text, int line) : text_(text), line_(line) {}

  std::vector<Node> statements() {
    std::vector<Node> body;
    for (skip_space(true); !text_.empty(); skip_space(true)) {
      const std::string_view start = text_;
      body.push_back(expression(1));
      skip_space(false);
      if (accept(';') || text_.empty() || text_[0] == '\n') continue;
      const std::string_view line = start.substr(0, start.find('\n'));
      if (is_header_line(line))
        fail(fmt::format("'{}' belongs in the header, above the first expression", body.back().text));
      if (body.size() == 1 && body[0].kind == Node::Kind::name)
        fail(fmt::format("unknown header line '{}'", body[0].text));
      fail("expected the end of the line, but found " + next_thing());
    }
    return body;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw ScenarioError(line_, cause); }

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
        line_ += c == '\n' ? 1 : 0;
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
    const std::string_view found(text_.begin(),
                                 std::find_if_not(text_.begin(), text_.end(), is_word_character));
    text_.remove_prefix(found.size());
    return found;
  }

  Node expression(std::size_t depth) {
    skip_space(true);
    if (depth > max_nesting) fail(fmt::format("nested too deeply: the limit is {}", max_nesting));
    Node node{.line = line_};
    if (accept('"')) {
      read_string(node);
    } else if (!text_.empty() && (text_[0] == '-' || is_digit(text_[0]))) {
      read_integer(node);
    } else {
      read_named(node, depth);
    }
    return node;
  }

  void read_named(Node& node, std::size_t depth) {
    const std::string_view name = word();
    if (name.empty()) fail("expected an expression, but found " + next_thing());
    if (name == "nil") return;
    node.kind = Node::Kind::name;
    node.text = name;
    skip_space(false);
    if (accept('=')) {
      node.kind = Node::Kind::assign;
      node.operands.push_back(expression(depth + 1));
    } else if (accept('(')) {
      node.kind = Node::Kind::call;
      for (skip_space(true); !accept(')'); skip_space(true)) {
        if (text_.empty())
          throw ScenarioError(node.line, fmt::format("the call to '{}' has no closing ')'", name));
        if (node.operands.empty()) node.operands.reserve(3);
        node.operands.push_back(expression(depth + 1));
        skip_space(true);
        if (!accept(',') && !text_.empty() && text_[0] != ')') {
          fail(fmt::format("expected ',' or ')' in the call to '{}' from line {}, but found {}", name,
                           node.line, next_thing()));
        }
      }
    }
  }

  void read_integer(Node& node) {
    node.kind = Node::Kind::integer;
    const bool negative = accept('-');
    std::string digits(word());
    if (text_.starts_with('.')) fail("numbers are whole");
    std::erase(digits, '_');
    std::uint64_t magnitude = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude);
    if (error == std::errc::result_out_of_range ||
        magnitude > std::uint64_t{Value::max_integer} + (negative ? 1 : 0)) {
      fail("the integer does not fit in 63 bits");
    }
    if (end != digits.data() + digits.size() || error != std::errc()) {
      const std::optional<std::size_t> size = read_size(digits);
      if (!size) fail(fmt::format("'{}' is not an integer, or a size such as 64KiB", digits.substr(0, 40)));
      magnitude = *size;
    }
    node.number = static_cast<std::int64_t>(magnitude) * (negative ? -1 : 1);
  }

  void read_string(Node& node) {
    node.kind = Node::Kind::string;
    while (true) {
      const std::size_t plain = std::min(text_.find_first_of("\"\\\n"), text_.size());
      node.text += text_.substr(0, plain);
      text_.remove_prefix(plain);
      if (accept('"')) return;
      if (!accept('\\')) fail("the string has no closing quote on its line");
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
      fail(R"(unknown escape in a string: use \n, \t, \r, \", \\ or \xHH)");
    }
    text_.remove_prefix(2);
    return static_cast<char>(byte);
  }

  std::string_view text_;
  int line_;
};

void check_is_text(std::string_view text) {
  if (text.size() > max_scenario_bytes) throw ScenarioError(1, "the file is too large: the limit is 1 MiB");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw ScenarioError(1, "the file is UTF-16: save it as UTF-8");
  }
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    const auto line = 1 + std::count(text.begin(), text.begin() + nul, '\n');
    throw ScenarioError(static_cast<int>(line), "the file is binary, not a scenario: it has a NUL byte");
  }
}

}  // namespace

Scenario read_scenario(std::string_view text) {
  check_is_text(text);
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  // A CR by itself ends a line too, or a comment would swallow the rest of such a file.
  std::string with_line_feeds;
  for (std::size_t cr = text.find('\r'); cr != std::string_view::npos; cr = text.find('\r', cr + 1)) {
    if (text.substr(cr).starts_with("\r\n")) continue;
    if (with_line_feeds.empty()) with_line_feeds = text;
    with_line_feeds[cr] = '\n';
  }
  if (!with_line_feeds.empty()) text = with_line_feeds;

  Scenario scenario;
  const int line = read_header(text, scenario);
  scenario.body = Reader(text, line).statements();
  return scenario;
}

}  // namespace coalmine
