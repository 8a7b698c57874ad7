#include "engine/builtins/json_syntax.h"

#include <algorithm>
#include <bitset>
#include <charconv>
#include <nlohmann/json.hpp>

#include "engine/language/source.h"

namespace coalmine {
namespace {

const ConsultSite string_site{"json-string"};

constexpr std::size_t piece_bytes = 1024;

bool stands_for_itself(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

// A character has at most three continuation bytes, which stay with it.
std::size_t end_of_character(std::string_view text, std::size_t end) {
  for (int i = 0; i < 3 && end < text.size() && (text[end] & 0xc0) == 0x80; ++i) ++end;
  return std::min(end, text.size());
}

// Of the escape that the text begins with. Two that make a surrogate pair count as one.
std::size_t escape_bytes(std::string_view text) {
  if (!text.starts_with("\\u") || text.size() < 6) return 2;
  const bool high_surrogate = (text[2] == 'd' || text[2] == 'D') &&
                              std::string_view("89abAB").find(text[3]) != std::string_view::npos;
  return high_surrogate ? 12 : 6;
}

class JsonReader {
 public:
  JsonReader(Heap& heap, std::string_view text, JsonEvents& events)
      : heap_(heap), events_(events), size_(text.size()), rest_(text) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  }

  void read() {
    do {
      if (depth_ > 0 && !is_array_[depth_ - 1]) {
        expect("\"");
        read_string(&JsonEvents::key);
        expect(":");
      }
      if (read_value_or_open()) continue;
      while (depth_ > 0 && !accept(",")) {
        expect(closer());
        close();
      }
    } while (depth_ > 0);
    skip_space();
    if (!rest_.empty()) fail();
  }

 private:
  [[noreturn]] void fail(std::size_t bytes_on = 1) const {
    throw GuestError("SyntaxError: bad JSON at byte " + std::to_string(size_ - rest_.size() + bytes_on));
  }

  void skip_space() {
    take_while(rest_, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  std::string_view closer() const { return is_array_[depth_ - 1] ? "]" : "}"; }

  void close() {
    --depth_;
    events_.close();
  }

  // Returns whether it has left a container open, whose first member comes next.
  bool read_value_or_open() {
    if (const bool is_array = accept("["); is_array || accept("{")) {
      check_json_nesting(depth_);
      is_array_[depth_++] = is_array;
      events_.open(is_array);
      if (!accept(closer())) return true;
      close();
    } else if (accept("\"")) {
      read_string(&JsonEvents::string);
    } else if (accept("null")) {
      events_.null();
    } else if (const bool truth = accept("true"); truth || accept("false")) {
      events_.integer(truth ? 1 : 0);
    } else {
      read_integer();
    }
    return false;
  }

  void read_integer() {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error == std::errc::invalid_argument) fail();
    const std::string_view spelling(rest_.begin(), end);
    const std::string_view digits = spelling.substr(spelling.starts_with('-') ? 1 : 0);
    if (digits.size() > 1 && digits.starts_with('0')) fail();
    rest_.remove_prefix(spelling.size());
    const bool goes_on = rest_.substr(0, 1).find_first_of(".eE") == 0;
    if (goes_on || error != std::errc() || number < Value::min_integer || number > Value::max_integer)
      throw GuestError("SyntaxError: numbers in JSON must be 63-bit integers");
    events_.integer(number);
  }

  // After its opening quote.
  void read_string(void (JsonEvents::*event)(std::string_view)) {
    std::string_view text = take_while(rest_, stands_for_itself);
    Scratch<char> unescaped(heap_, string_site);
    if (!rest_.starts_with('"')) {
      unescaped.reserve_more(text.size() + bytes_until(SIZE_MAX));
      unescaped.append(text);
      while (!rest_.starts_with('"')) unescaped.append(unescape_piece());
      text = {unescaped.items().data(), unescaped.size()};
    }
    rest_.remove_prefix(1);
    (events_.*event)(text);
  }

  // Whole escapes and characters, until there are this many bytes or the string ends.
  std::size_t bytes_until(std::size_t enough) const {
    std::size_t end = 0;
    while (end < std::min(enough, rest_.size()) && rest_[end] != '"')
      end += rest_[end] == '\\' ? escape_bytes(rest_.substr(end)) : 1;
    return end_of_character(rest_, end);
  }

  std::string unescape_piece() {
    if (rest_.empty()) fail();
    const std::string_view piece = rest_.substr(0, bytes_until(piece_bytes));
    try {
      std::string text = nlohmann::json::parse('"' + std::string(piece) + '"').get<std::string>();
      rest_.remove_prefix(piece.size());
      return text;
    } catch (const nlohmann::json::parse_error& error) {
      fail(error.byte - 1);
    }
  }

  Heap& heap_;
  JsonEvents& events_;
  std::size_t size_;
  std::string_view rest_;
  std::bitset<max_nesting> is_array_;  // of each open container
  std::size_t depth_ = 0;
};

}  // namespace

void read_json(Heap& heap, std::string_view text, JsonEvents& events) {
  JsonReader(heap, text, events).read();
}

void check_json_nesting(std::size_t depth) {
  if (depth >= max_nesting)
    throw TypeError("JSON is nested too deeply: the limit is " + std::to_string(max_nesting));
}

void append_json_string(Scratch<char>& json, std::string_view text) {
  json.reserve_more(text.size() + 2);
  json.push('"');
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, end_of_character(text, piece_bytes));
    const std::string quoted =
        nlohmann::json(piece).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    json.append(std::string_view(quoted).substr(1, quoted.size() - 2));
    text.remove_prefix(piece.size());
  }
  json.push('"');
}

}  // namespace coalmine
