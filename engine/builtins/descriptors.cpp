// Accessors, descriptors and proxies.
#include "engine/builtins/access.h"
#include "engine/builtins/builtins.h"
#include "engine/heap/scratch.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite proxy_site{"proxy"};
const ConsultSite staging_site{"descriptor-staging"};
const RootSites<1> source_roots{"descriptor", {"source"}};
const RootSites<1> value_roots{"descriptor", {"value"}};
const RootSites<1> getter_roots{"descriptor", {"getter"}};
const RootSite staged_root{"define-all.staged"};

// Each field may be a getter, which may drop the fields that were read before it.
PropertyDescriptor read_descriptor(Runtime& runtime, Value source) {
  source.expect_live(Use::passed);
  const RootFrame source_root(runtime.heap(), source_roots, source);
  const Value value = get_property(runtime, source, "value");
  const RootFrame value_root(runtime.heap(), value_roots, value);
  const Value getter = get_property(runtime, source, "get");
  const RootFrame getter_root(runtime.heap(), getter_roots, getter);
  const Value setter = get_property(runtime, source, "set");
  value.expect_live(Use::returned);
  getter.expect_live(Use::returned);
  return {value, getter, setter};
}

Value accessor(Call& call) {
  const PropertyDescriptor descriptor{.getter = call.take(2), .setter = call.take(3)};
  return define_property(call.runtime, call.take(0), call.take(1), descriptor);
}

Value define(Call& call) {
  const PropertyDescriptor descriptor = read_descriptor(call.runtime, call.take(2));
  return define_property(call.runtime, call.take(0), call.take(1), descriptor);
}

Value define_all(Call& call) {
  // Four values for each property: its key, then the fields of its descriptor.
  RootedList staged(call.heap, staging_site, staged_root);
  for_each_own(call[1], [&](Value key, Value) { staged.append(std::array<Value, 4>{key}); });
  for (std::size_t i = 0; i < staged.size(); i += 4, call.nursery.safe_point()) {
    const PropertyDescriptor read =
        read_descriptor(call.runtime, get_property(call.runtime, call[1], staged[i]));
    staged[i + 1] = read.value;
    staged[i + 2] = read.getter;
    staged[i + 3] = read.setter;
  }
  for (std::size_t i = 0; i < staged.size(); i += 4, call.nursery.safe_point()) {
    define_property(call.runtime, call[0], staged[i], {staged[i + 1], staged[i + 2], staged[i + 3]});
  }
  return call[0];
}

Value proxy(Call& call) {
  behind_proxies(call[0], 1);
  if (call[1].as<Object>() == nullptr && call[1].as<Proxy>() == nullptr) call.reject(1, "object");
  return call.heap.make<Proxy>(proxy_site, call[0], call[1]);
}

Value revoke(Call& call) {
  auto& revoked = call.as<Proxy>(0);
  revoked.target = Value();
  revoked.handler = Value();
  return {};
}

}  // namespace

void add_descriptor_functions(FunctionTable& table) {
  table.begin_group("re-entry");
  table.add("accessor(object|proxy, key, function, function?) -> any",
            "Defines a property by its getter (object, key) and its setter (object, key, value).", accessor);
  table.add("define(object|proxy, key, descriptor) -> any",
            "Defines an own property from the fields `value`, `get` and `set`, read in that order. An "
            "accessor wins.",
            define);
  table.add(
      "define_all(object|proxy, descriptors) -> object",
      "Reads a descriptor from each own property of the second operand, and only then defines them all.",
      define_all);
  table.add("describe(object|array|proxy, key) -> descriptor", "The descriptor of an own property, or nil.",
            [](Call& call) { return describe_property(call.runtime, call[0], call[1]); });
  table.add(
      "proxy(object|array|proxy, handler) -> proxy",
      "A proxy. The handler's traps `get`, `set`, `define` and `describe` get the target, the key, any "
      "value or descriptor, and the handler. A `define` trap that gives 1 must have defined the property.",
      proxy);
  table.add("revoke(proxy) -> nil", "Cuts a proxy off from its target and handler.", revoke);
}

}  // namespace coalmine
