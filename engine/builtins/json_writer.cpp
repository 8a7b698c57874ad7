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

  void write_string(std::string_view bytes) { append_json_string(text_, bytes); }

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
