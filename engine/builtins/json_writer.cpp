// Values to JSON text.
#include "engine/builtins/access.h"
#include "engine/builtins/builtins.h"
#include "engine/builtins/json_syntax.h"
#include "engine/heap/scratch.h"
#include "engine/values/display.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite text_site{"json-text"};

// It runs no guest code, so everything that it reads stays reachable from the operand.
class Writer {
 public:
  explicit Writer(Runtime& runtime) : runtime_(runtime), text_(runtime.heap(), text_site) {}

  std::string_view text() const { return {text_.items().data(), text_.size()}; }

  void write(Value value, std::size_t depth) {
    const NativeStack::Level level(runtime_.native_stack());
    if (const auto* string = value.as<String>()) return write_string(string->text());
    if (value.is_integer()) return put(display(value));
    const auto* array = value.as<Array>();
    if (array == nullptr && value.as<Object>() == nullptr) return put("null");

    check_json_nesting(depth);
    put(array != nullptr ? "[" : "{");
    std::string_view separator;
    for (std::size_t i = 0; array != nullptr && i < array->size(); ++i) {
      put(std::exchange(separator, ","));
      write(array->get(i), depth + 1);
    }
    if (array != nullptr) return put("]");
    for_each_own(value, [&](Value key, Value stored) {
      put(std::exchange(separator, ","));
      const auto* name = key.as<String>();
      name != nullptr ? write_string(name->text()) : write_string(display(key));
      put(":");
      write(stored, depth + 1);
    });
    put("}");
  }

 private:
  void put(std::string_view piece) { text_.append(piece); }

  // A piece at a time, because the ceiling does not see the library's copies, and escapes are six bytes long.
  void write_string(std::string_view bytes) {
    constexpr std::size_t piece_bytes = 4096;
    text_.reserve_more(bytes.size() + 2);
    for (std::size_t start = 0, end = 0; start == 0 || start < bytes.size(); start = end) {
      end = start + piece_bytes;
      // A character has at most three continuation bytes, which stay with it.
      for (int i = 0; i < 3 && end < bytes.size() && (bytes[end] & 0xc0) == 0x80; ++i) ++end;
      const std::string quoted = json_string(bytes.substr(start, end - start));
      std::string_view piece = quoted;
      piece.remove_prefix(start > 0 ? 1 : 0);
      piece.remove_suffix(end < bytes.size() ? 1 : 0);
      put(piece);
    }
  }

  Runtime& runtime_;
  Scratch<char> text_;
};

Value to_json(Call& call) {
  Writer writer(call.runtime);
  writer.write(call[0], 0);
  return String::make(call.heap, writer.text());
}

}  // namespace

void add_json_writer_functions(FunctionTable& table) {
  table.begin_group("builders");
  table.add("to_json(any) -> json", "The value as JSON. What JSON lacks is null.", to_json);
}

}  // namespace coalmine
