// Objects, and the cells that let guest code run when a property is touched.
#pragma once

#include "engine/heap/member.h"
#include "engine/values/property_store.h"

namespace coalmine {

class Object : public Cell {
 public:
  static constexpr std::string_view type_name = "object";

  static Object& make(Heap& heap);

  // An own property, with no getter, setter or prototype involved. See PropertyStore::put.
  void put(Heap& heap, Value key, Value value) { properties.put(heap, *this, key, value); }

  void trace(Tracer& tracer) const {
    properties.trace(tracer);
    if (!planted(Fault::field_not_traced)) tracer.visit(prototype);
  }

  PropertyStore properties;
  Member prototype;  // nil, an object or a proxy
};

// Stands in a property's place for its getter and setter, so that plain properties pay nothing for them.
struct Accessor : Cell {
  static constexpr std::string_view type_name = "accessor";

  Accessor(Value get, Value set) : getter(get), setter(set) {}
  void trace(Tracer& tracer) const {
    tracer.visit(getter);
    tracer.visit(setter);
  }

  Member getter;
  Member setter;
};

struct Proxy : Cell {
  static constexpr std::string_view type_name = "proxy";

  Proxy(Value behind, Value traps) : target(behind), handler(traps) {}
  void trace(Tracer& tracer) const {
    tracer.visit(target);
    tracer.visit(handler);
  }

  Member target;  // both are nil once it is revoked
  Member handler;
};

// What a property is to be. Plain data: whoever holds one across a collection roots its fields.
struct PropertyDescriptor {
  bool is_accessor() const { return !getter.is_nil() || !setter.is_nil(); }

  Value value;
  Value getter;
  Value setter;
};

// Adds or replaces an own property. It may collect, and roots its own operands.
void define_own(Heap& heap, Object& owner, Value key, const PropertyDescriptor& descriptor);

}  // namespace coalmine
