#include <algorithm>
#include <array>
#include <charconv>

#include "engine/builtins/builtins.h"
#include "engine/values/array.h"
#include "engine/values/display.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

struct KeyCounter {
  explicit KeyCounter(Runtime&) {}
  std::uint64_t made = 0;
};

Value truth(bool test) { return Value::integer(test ? 1 : 0); }

Value exact(std::int64_t number) {
  if (number < Value::min_integer || number > Value::max_integer)
    throw TypeError("the result does not fit in 63 bits");
  return Value::integer(number);
}

Value array(Call& call) {
  Array& result = Array::make(call.heap);
  for (std::size_t i = 0; i < call.size(); ++i) result.push(call.heap, call.take(i));
  return result;
}

Value string(Call& call) {
  if (planted(Fault::string_built_in_malloc))
    return String::make(call.heap, std::string(call.natural(0), 'x'));
  String& result = String::make_unfilled(call.heap, call.natural(0));
  std::fill_n(result.data(), result.size(), 'x');
  return result;
}

Value key(Call& call) {
  std::array<char, 16> text{'#'};
  const char* end = std::to_chars(&text[1], text.end(), ++call.runtime.state<KeyCounter>().made, 16).ptr;
  return String::make(call.heap, {text.data(), end});
}

Value add(Call& call) {
  const String* left = call[0].as<String>();
  if (left == nullptr) {
    const std::int64_t first = call.integer(0);
    return exact(first + call.integer(1));
  }
  const std::string_view right = call.as<String>(1).text();
  String& result = String::make_unfilled(call.heap, left->size() + right.size());
  right.copy(result.data() + left->text().copy(result.data(), left->size()), right.size());
  return result;
}

Value subtract(Call& call) {
  const std::int64_t first = call.integer(0);
  return exact(first - call.integer(1));
}

Value less(Call& call) {
  const std::int64_t first = call.integer(0);
  return truth(first < call.integer(1));
}

Value times(Call& call) {
  const std::string_view text = call.as<String>(0).text();
  String& result =
      String::make_unfilled(call.heap, text.empty() ? 0 : bytes_for(call.natural(1), text.size()));
  for (std::size_t at = 0; at < result.size(); at += text.size()) text.copy(result.data() + at, text.size());
  return result;
}

Value print(Call& call) {
  const String* string = call[0].as<String>();
  string != nullptr ? call.runtime.print(string->text()) : call.runtime.print(display(call[0]));
  return {};
}

}  // namespace

void add_value_functions(FunctionTable& table) {
  table.begin_group("values");
  table.add("array(any...) -> array", "A new array of the operands.", array);
  table.add("string(bytes) -> string", "A new string of that many `x`.", string);
  table.add("key() -> key", "A new short string each time: `#1`, `#2` and so on.", key);
  table
      .add("add(integer|string, integer|string) -> integer",
           "The sum of two integers, or two strings joined.", add)
      .shortcut = Shortcut::add;
  table.add("sub(integer, integer) -> integer", "The difference.", subtract).shortcut = Shortcut::subtract;
  table.add("less(integer, integer) -> integer", "1 if the first is smaller, or else 0.", less).shortcut =
      Shortcut::less;
  table.add("equal(any, any) -> integer", "1 for equal integers or strings, or for the same cell.",
            [](Call& call) { return truth(same(call[0], call[1])); });
  table.add("times(string, count) -> string", "The string, that many times over.", times);
  table.add("print(any) -> nil", "Prints a line. A container shows its type and size.", print);
}

}  // namespace coalmine
