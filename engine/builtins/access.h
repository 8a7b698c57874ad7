// Properties as guest code sees them: through getters, setters, prototypes and proxies. Any of these may run
// guest code. Each roots what it reads again afterwards, but not its result, and not for its caller.
#pragma once

#include "engine/values/array.h"
#include "engine/values/object.h"
#include "engine/vm/runtime.h"

namespace coalmine {

Value get_property(Runtime& runtime, Value container, Value key);
// The container must be rooted: the key is made here.
Value get_property(Runtime& runtime, Value container, std::string_view key);
void set_property(Runtime& runtime, Value container, Value key, Value value);
// Gives what a proxy's trap returned, or nil.
Value define_property(Runtime& runtime, Value container, Value key, const PropertyDescriptor& descriptor);
// A descriptor object for an own property, or nil. The container must be rooted.
Value describe_property(Runtime& runtime, Value container, Value key);
// Returns the value that was removed. It runs no guest code, and does not collect.
Value take_property(Heap& heap, Value container, Value key);

// A walk along prototypes or proxies throws a TypeError rather than follow more links than this. So no
// operation on a chain costs more than a constant.
inline constexpr std::size_t max_chain_links = 1000;
// The object or array at the end of a chain of proxies, of which `links` have been followed already. Throws a
// TypeError for anything else.
Value behind_proxies(Value container, std::size_t links = 0);
// The prototype is nil, an object or a proxy. Throws a TypeError if the chain would be a cycle, or too long.
void set_prototype(Object& object, Value prototype);
// Throws a TypeError unless the operand is one of those.
Value prototype_operand(const Call& call, std::size_t index);

// Calls `visit(key, stored)` for each own property or element. It must not change the container.
template <typename Visit>
void for_each_own(Value container, Visit visit) {
  container = behind_proxies(container);
  if (const auto* array = container.as<Array>()) {
    note_scan(*array, array->elements().size_bytes());
    for (std::size_t i = 0; i < array->size(); ++i) {
      const Value element = array->elements()[i];
      if (!element.is_hole()) visit(Value::integer(static_cast<std::int64_t>(i)), element);
    }
    return;
  }
  const Object& object = *container.as<Object>();
  note_scan(object, object.properties.size() * sizeof(PropertyStore::Entry));
  object.properties.for_each(visit);
}

}  // namespace coalmine
