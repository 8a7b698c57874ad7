// Functions that fill a fresh result across many charges. The nursery holds it, so they have no roots of
// their own.
#include <cstring>

#include "engine/builtins/access.h"
#include "engine/builtins/builtins.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

Array& keys_of(Heap& heap, Value container) {
  Array& result = Array::make(heap);
  for_each_own(container, [&](Value key, Value) { result.push(heap, key); });
  return result;
}

Value entries(Call& call) {
  // A getter may change the container, so its keys are listed first. Each is then replaced by its pair.
  Array& result = keys_of(call.heap, call[0]);
  for (std::size_t i = 0; i < result.size(); ++i) {
    Array& pair = Array::make(call.heap);
    pair.push(call.heap, result.get(i));
    pair.push(call.heap, get_property(call.runtime, call[0], result.get(i)));
    result.set(call.heap, i, pair);
    call.nursery.safe_point({result});
  }
  return result;
}

// Where the separator next begins, or the end of the text. Unlike `find`, memmem takes linear time. It gets a
// window at a time, because a sanitizer checks all that it is given.
std::size_t next_separator(std::string_view text, std::size_t start, std::string_view separator) {
  for (const std::size_t stride = separator.size() + 1024; start < text.size(); start += stride) {
    const std::string_view window = text.substr(start, stride + separator.size() - 1);
    if (const void* found = memmem(window.data(), window.size(), separator.data(), separator.size()))
      return static_cast<const char*>(found) - text.data();
  }
  return text.size();
}

Value split(Call& call) {
  const std::string_view text = call.as<String>(0).text();
  const std::string_view separator = call.as<String>(1).text();
  Array& result = Array::make(call.heap);
  for (std::size_t start = 0; start < text.size() + (separator.empty() ? 0 : 1);) {
    const std::size_t end = separator.empty() ? start + 1 : next_separator(text, start, separator);
    result.push(call.heap, String::make(call.heap, text.substr(start, end - start)));
    call.nursery.safe_point({result});
    start = end + separator.size();
  }
  return result;
}

Value concat(Call& call) {
  std::size_t size = 0;
  for (std::size_t i = 0; i < call.size(); ++i) {
    size += call[0].as<String>() != nullptr ? call.as<String>(i).size() : call.as<Array>(i).size();
  }
  std::size_t filled = 0;
  if (call[0].as<String>() != nullptr) {
    String& result = String::make_unfilled(call.heap, size);
    for (std::size_t i = 0; i < call.size(); ++i)
      filled += call.as<String>(i).text().copy(result.data() + filled, size);
    return result;
  }
  Array& result = Array::make(call.heap);
  result.resize(call.heap, size);
  for (std::size_t i = 0; i < call.size(); ++i) {
    for_each_own(call[i], [&](Value index, Value element) {
      result.set(call.heap, filled + index.as_integer(), element);
    });
    filled += call.as<Array>(i).size();
  }
  return result;
}

}  // namespace

void add_builder_functions(FunctionTable& table) {
  table.begin_group("builders");
  table.add("keys(object|array|proxy) -> array", "The own keys, in order.",
            [](Call& call) { return Value(keys_of(call.heap, call[0])); });
  table.add("entries(object|array|proxy) -> array", "A [key, value] pair for each own key. Getters run.",
            entries);
  table.add("split(string, separator) -> array", "The parts between separators, or each byte if it is empty.",
            split);
  table.add("concat(array|string, array|string...) -> array", "Arrays joined into one, or strings.", concat);
}

}  // namespace coalmine
