#include "engine/builtins/access.h"

#include <fmt/core.h>

#include "engine/heap/nursery.h"
#include "engine/values/display.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const RootSites<7> trap_roots{"proxy", {"proxy", "handler", "target", "key", "value", "getter", "setter"}};
const RootSites<1> function_roots{"proxy", {"trap"}};
const RootSites<1> result_roots{"proxy", {"result"}};

[[noreturn]] void reject_container(Value value) {
  throw TypeError(fmt::format("expected an object, an array or a proxy, got {}", type_name_of(value)));
}

Object& object_for(Value container, Value key) {
  Object* object = container.as<Object>();
  if (object == nullptr) reject_container(container);
  if (key.is_nil()) throw TypeError("nil is not a key");
  if (const String* text = checked_build ? key.as<String>() : nullptr) note_scan(*text, text->size());
  return *object;
}

std::size_t index_in(Value key) {
  if (!key.is_integer() || key.as_integer() < 0)
    throw TypeError("an array's index is an integer of at least 0");
  return key.as_integer();
}

// Counts one more link of a walk.
void follow_link(const Cell& from, std::size_t& links, std::string_view chain_of) {
  if (++links > max_chain_links)
    throw TypeError(fmt::format("the chain of {} is too long: the limit is {}", chain_of, max_chain_links));
  note_scan(from, sizeof(Object));
}

Value target_of(const Proxy& proxy) {
  if (proxy.target.get().is_nil()) throw TypeError("the proxy has been revoked");
  return proxy.target;
}

// One operation on a proxy. Finding the trap may run a getter, which may revoke the proxy and drop the rest.
class Trap {
 public:
  Trap(Runtime& runtime, const Proxy& proxy, std::string_view name, Value key,
       const PropertyDescriptor& pending = {})
      : target(target_of(proxy)),
        handler(proxy.handler),
        roots_(runtime.heap(), trap_roots, proxy, handler, target, key, pending.value, pending.getter,
               pending.setter),
        level_(runtime.native_stack()) {
    function = get_property(runtime, handler, name);
  }

  Value target;
  Value handler;
  Value function;  // nil if the handler has no such trap

 private:
  RootFrame roots_;
  NativeStack::Level level_;  // which may collect
};

// The caller holds the descriptor's fields.
Value descriptor_object(Heap& heap, const PropertyDescriptor& descriptor) {
  Object& object = Object::make(heap);
  if (descriptor.is_accessor()) {
    object.put(heap, String::make(heap, "get"), descriptor.getter);
    object.put(heap, String::make(heap, "set"), descriptor.setter);
  } else {
    object.put(heap, String::make(heap, "value"), descriptor.value);
  }
  return object;
}

Value define_on_proxy(Runtime& runtime, const Proxy& proxy, Value key, const PropertyDescriptor& descriptor) {
  Heap& heap = runtime.heap();
  for (const Value operand : {Value(proxy), key, descriptor.value, descriptor.getter, descriptor.setter})
    operand.expect_live(Use::passed);
  const Trap trap(runtime, proxy, "define", key, descriptor);
  if (trap.function.is_nil()) return define_property(runtime, trap.target, key, descriptor);

  const RootFrame function_root(heap, function_roots, trap.function);
  const Value result =
      runtime.call(trap.function, {trap.target, key, descriptor_object(heap, descriptor), trap.handler});
  const RootFrame result_root(heap, result_roots, result);
  // A trap that claims success must leave a property behind, and a proxy to hold it.
  const bool defined = !describe_property(runtime, trap.target, key).is_nil();
  if (result == Value::integer(1) && !defined) throw TypeError("the define trap gave 1, but defined nothing");
  if (Value(proxy).as<Proxy>()->target.get().is_nil()) return {};
  result.expect_live(Use::returned);
  return result;
}

// Where a lookup along the prototypes ends: at an entry, at a proxy, or nowhere.
struct Found {
  const PropertyStore::Entry* entry = nullptr;
  const Object* holder = nullptr;
  const Proxy* proxy = nullptr;
};

Found find_along_prototypes(const Object& object, Value key) {
  std::size_t links = 0;
  for (const Object* holder = &object;;) {
    if (const auto* entry = holder->properties.find(key)) return {entry, holder};
    const Value prototype = holder->prototype;
    holder = prototype.as<Object>();
    if (holder == nullptr) return {.proxy = prototype.as<Proxy>()};
    follow_link(*holder, links, "prototypes");
  }
}

}  // namespace

Value prototype_operand(const Call& call, std::size_t index) {
  const Value operand = call[index];
  return operand.is_nil() || operand.as<Proxy>() != nullptr ? operand : call.as<Object>(index);
}

void set_prototype(Object& object, Value prototype) {
  std::size_t links = 0;
  for (const auto* above = prototype.as<Object>(); above != nullptr;
       above = above->prototype.get().as<Object>()) {
    if (above == &object) throw TypeError("an object cannot inherit from itself");
    follow_link(*above, links, "prototypes");
  }
  object.prototype = prototype;
}

Value behind_proxies(Value container, std::size_t links) {
  while (const auto* proxy = container.as<Proxy>()) {
    follow_link(*proxy, links, "proxies");
    container = target_of(*proxy);
  }
  if (container.as<Object>() == nullptr && container.as<Array>() == nullptr) reject_container(container);
  return container;
}

Value get_property(Runtime& runtime, Value container, Value key) {
  if (const auto* array = container.as<Array>()) return array->get(index_in(key));
  Found found{.proxy = container.as<Proxy>()};
  if (found.proxy == nullptr) found = find_along_prototypes(object_for(container, key), key);
  if (found.proxy != nullptr) {
    const Trap trap(runtime, *found.proxy, "get", key);
    if (trap.function.is_nil()) return get_property(runtime, trap.target, key);
    return runtime.call(trap.function, {trap.target, key, trap.handler});
  }
  if (found.entry == nullptr) return {};
  const auto* accessor = found.entry->value.as<Accessor>();
  if (accessor == nullptr) return found.entry->value;
  return accessor->getter.get().is_nil() ? Value() : runtime.call(accessor->getter, {container, key});
}

Value get_property(Runtime& runtime, Value container, std::string_view key) {
  const NurseryScope nursery(runtime.heap());  // or a walk through proxies would pin a key for each
  return get_property(runtime, container, String::make(runtime.heap(), key));
}

void set_property(Runtime& runtime, Value container, Value key, Value value) {
  Heap& heap = runtime.heap();
  if (auto* array = container.as<Array>()) return array->set(heap, index_in(key), value);
  Found found{.proxy = container.as<Proxy>()};
  if (found.proxy == nullptr) {
    Object& object = object_for(container, key);
    found = find_along_prototypes(object, key);
    if (const auto* accessor = found.entry != nullptr ? found.entry->value.as<Accessor>() : nullptr) {
      if (!accessor->setter.get().is_nil()) runtime.call(accessor->setter, {container, key, value});
      return;
    }
    if (found.holder == &object) return object.properties.overwrite(heap, object, *found.entry, value);
    if (found.proxy == nullptr) return object.properties.add(heap, object, key, value);
  }
  const Trap trap(runtime, *found.proxy, "set", key, {value});
  if (trap.function.is_nil()) return set_property(runtime, trap.target, key, value);
  runtime.call(trap.function, {trap.target, key, value, trap.handler});
}

Value define_property(Runtime& runtime, Value container, Value key, const PropertyDescriptor& descriptor) {
  if (const auto* proxy = container.as<Proxy>()) return define_on_proxy(runtime, *proxy, key, descriptor);
  if (auto* array = container.as<Array>()) {
    if (descriptor.is_accessor()) throw TypeError("an element cannot be an accessor");
    array->set(runtime.heap(), index_in(key), descriptor.value);
  } else {
    define_own(runtime.heap(), object_for(container, key), key, descriptor);
  }
  return {};
}

Value describe_property(Runtime& runtime, Value container, Value key) {
  if (const auto* proxy = container.as<Proxy>()) {
    const Trap trap(runtime, *proxy, "describe", key);
    if (trap.function.is_nil()) return describe_property(runtime, trap.target, key);
    return runtime.call(trap.function, {trap.target, key, trap.handler});
  }
  Value stored = Value::hole();
  if (const auto* array = container.as<Array>()) {
    if (index_in(key) < array->size()) stored = array->elements()[index_in(key)];
  } else if (const auto* entry = object_for(container, key).properties.find(key)) {
    stored = entry->value;
  }
  if (stored.is_hole()) return {};
  const auto* accessor = stored.as<Accessor>();
  return descriptor_object(runtime.heap(), accessor != nullptr
                                               ? PropertyDescriptor{{}, accessor->getter, accessor->setter}
                                               : PropertyDescriptor{stored});
}

Value take_property(Heap& heap, Value container, Value key) {
  container = behind_proxies(container);
  if (auto* array = container.as<Array>()) return array->take(heap, index_in(key));
  Object& object = object_for(container, key);
  const Value removed = object.properties.remove(heap, object, key);
  return removed.is_hole() || removed.as<Accessor>() != nullptr ? Value() : removed;
}

}  // namespace coalmine
