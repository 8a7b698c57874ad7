// JSON text to values.
#include "engine/builtins/access.h"
#include "engine/builtins/builtins.h"
#include "engine/builtins/json_syntax.h"
#include "engine/heap/scratch.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite parser_site{"json-parser"};
const ConsultSite side_table_site{"json-side-table"};
const RootSite side_table_root{"reviver.side-table"};

// Each open container has a stretch of the nursery to itself, and sheds it whenever it gains a member.
class Parser final : private JsonEvents {
 public:
  // The side table, if any, gets each holder, key and value, children first.
  explicit Parser(Call& call, RootedList* side_table = nullptr)
      : call_(call), heap_(call.heap), open_(heap_, parser_site), side_table_(side_table) {}

  // The result is pinned.
  Value parse(std::string_view text) {
    read_json(heap_, text, *this);
    return result_;
  }

 private:
  struct Open {
    std::size_t pinned_before;
    Value container;
    Value key;
  };

  void null() override { add({}); }
  void integer(std::int64_t number) override { add(Value::integer(number)); }
  void string(std::string_view text) override { add(String::make(heap_, text)); }
  void key(std::string_view text) override { open_.back().key = String::make(heap_, text); }

  void open(bool is_array) override {
    const std::size_t pinned = call_.nursery.size();
    open_.push({pinned, is_array ? Value(Array::make(heap_)) : Value(Object::make(heap_))});
  }

  void close() override {
    const Value container = open_.back().container;
    open_.pop();
    if (open_.size() > 0 && planted(Fault::parser_releases_parent)) NurseryScope::unpin_all(heap_);
    add(container);
  }

  void add(Value value) {
    if (open_.size() == 0) {
      result_ = value;
      return;
    }
    Open& parent = open_.back();
    if (auto* array = parent.container.as<Array>()) {
      parent.key = Value::integer(static_cast<std::int64_t>(array->size()));
      array->push(heap_, value);
    } else {
      parent.container.as<Object>()->put(heap_, parent.key, value);
    }
    if (side_table_ != nullptr) side_table_->append(std::array{parent.container, parent.key, value});
    call_.nursery.safe_point_after(parent.pinned_before, {parent.container});
  }

  Call& call_;
  Heap& heap_;
  Scratch<Open> open_;
  RootedList* side_table_;
  Value result_;
};

Value parse_json(Call& call) {
  const std::string_view text = call.as<String>(0).text();
  note_scan(call.as<String>(0), text.size());
  const Value reviver = call[1];
  if (reviver.is_nil()) return Parser(call).parse(text);

  // The reviver may overwrite or delete any value, and is still shown each as it was parsed.
  RootedList side_table(call.heap, side_table_site, side_table_root);
  const Value root = Parser(call, &side_table).parse(text);
  for (std::size_t i = 0; i < side_table.size(); i += 3) {
    call.nursery.safe_point({root});
    const Value holder = side_table[i];
    const Value key = side_table[i + 1];
    const Value current = get_property(call.runtime, holder, key);
    const Value revived = call.runtime.call(reviver, {key, current, holder, side_table[i + 2]});
    revived.is_nil() ? void(take_property(call.heap, holder, key))
                     : set_property(call.runtime, holder, key, revived);
  }
  return call.runtime.call(reviver, {{}, root, {}, root});
}

Value parse_json_lines(Call& call) {
  std::string_view text = call.as<String>(0).text();
  note_scan(call.as<String>(0), text.size());
  const Value field = call[1];
  Array& result = Array::make(call.heap);
  for (Parser parser(call); !text.empty();) {
    if (!planted(Fault::loop_forgets_safe_point)) call.nursery.safe_point({result});
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    const Value record = parser.parse(line);
    const auto* object = record.as<Object>();
    if (field.is_nil()) {
      result.push(call.heap, record);
    } else if (const auto* entry = object != nullptr ? object->properties.find(field) : nullptr) {
      result.push(call.heap, entry->value);
    }
  }
  return result;
}

}  // namespace

void add_json_parser_functions(FunctionTable& table) {
  table.begin_group("builders");
  table.add(
      "parse_json(json, function?) -> object",
      "Parses JSON; true and false are 1 and 0. A reviver gets each key, value, holder and value as parsed, "
      "children first, and gives the value to keep, or nil to delete it.",
      parse_json);
  table.add("parse_json_lines(json_lines, key?) -> array",
            "Parses a record from each line. With a key, keeps only that field of the records that have it.",
            parse_json_lines);
}

}  // namespace coalmine
