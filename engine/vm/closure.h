#pragma once

#include <memory>
#include <span>

#include "engine/heap/member.h"
#include "engine/vm/program.h"

namespace coalmine {

// A local variable that a closure has captured.
struct Box : Cell {
  static constexpr std::string_view type_name = "box";
  void trace(Tracer& tracer) const { tracer.visit(value); }

  Member value;
};

// A routine and the boxes that it captured. Whichever executor calls it runs it.
class Closure : public Cell {
 public:
  static constexpr std::string_view type_name = "function";
  static std::size_t bytes_for(const Routine& routine) {
    return sizeof(Closure) + routine.captures.size() * sizeof(Value);
  }

  // The maker fills in the boxes before anything can collect.
  explicit Closure(const Routine& code) : routine(code) {}

  std::span<Value> boxes() const {
    return {reinterpret_cast<Value*>(const_cast<Closure*>(this) + 1), routine.captures.size()};
  }
  void trace(Tracer& tracer) const { tracer.visit(boxes()); }

  const Routine& routine;
};

}  // namespace coalmine
