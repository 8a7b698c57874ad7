// A store's operands are moved out of the argument list. Left there, they would hide a missing frame at the
// gate.
#include "engine/builtins/access.h"
#include "engine/builtins/builtins.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

Value set(Call& call) {
  set_property(call.runtime, call.take(0), call.take(1), call.take(2));
  return {};
}

Value get(Call& call) { return get_property(call.runtime, call.take(0), call.take(1)); }

Value take(Call& call) { return take_property(call.heap, call[0], call[1]); }

Value remove(Call& call) {
  take(call);
  return {};
}

Array& take_array(Call& call) {
  auto& array = call.as<Array>(0);
  call.take(0);
  return array;
}

Value push(Call& call) {
  take_array(call).push(call.heap, call.take(1));
  return {};
}

Value resize(Call& call) {
  take_array(call).resize(call.heap, call.natural(1));
  return {};
}

std::size_t size_of(Value value) {
  if (const auto* string = value.as<String>()) return string->size();
  const Value container = behind_proxies(value);
  const auto* array = container.as<Array>();
  return array != nullptr ? array->size() : container.as<Object>()->properties.size();
}

Value inherit(Call& call) {
  auto& object = call.as<Object>(0);
  set_prototype(object, prototype_operand(call, 1));
  return object;
}

}  // namespace

void add_store_functions(FunctionTable& table) {
  table.begin_group("stores");
  table.add("set(object|array|proxy, key, any) -> nil",
            "Stores a property or an element. An array grows to fit.", set);
  table.add("get(object|array|proxy, key) -> any", "A property or an element, or nil.", get);
  table.add("delete(object|array|proxy, key) -> nil", "Removes a property. In an array it leaves a hole.",
            remove);
  table.add("take(object|array|proxy, key) -> any", "Removes a property or an element, and gives it.", take);
  table.add("push(array, any) -> nil", "Appends an element.", push);
  table.add("resize(array, length) -> nil", "Truncates an array, or extends it with holes.", resize);
  table.add("size(object|array|string) -> integer", "The number of properties, elements or bytes.",
            [](Call& call) { return Value::integer(static_cast<std::int64_t>(size_of(call[0]))); });
  table.add("inherit(object, object|proxy) -> object", "Sets the object's prototype, and gives the object.",
            inherit);
  table.add("prototype(object) -> any", "The object's prototype, or nil.",
            [](Call& call) { return call.as<Object>(0).prototype.get(); });
}

}  // namespace coalmine
