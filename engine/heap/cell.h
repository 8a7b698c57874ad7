// A cell is a managed object. To define a type of your own:
//
//   struct Pair : Cell {
//     static constexpr std::string_view type_name = "pair";
//     void trace(Tracer& tracer) const { tracer.visit(first); tracer.visit(second); }
//     Member first, second;
//   };
//
// Types are numbered before main() begins, so a heap must not be used earlier than that.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace coalmine {

class Cell;
class Tracer;

struct Type {
  std::string_view name;
  void (*trace)(const Cell&, Tracer&) = nullptr;  // null if it refers to nothing
  void (*destroy)(Cell&) = nullptr;
};

inline constexpr std::size_t max_types = 1024;
extern Type registered_types[max_types];
std::uint16_t register_type(const Type& type);

template <typename T>
Type describe_type() {
  Type type{.name = T::type_name};
  if constexpr (requires(const T& cell, Tracer& tracer) { cell.trace(tracer); }) {
    type.trace = [](const Cell& cell, Tracer& tracer) { static_cast<const T&>(cell).trace(tracer); };
  }
  if constexpr (!std::is_trivially_destructible_v<T>) {
    type.destroy = [](Cell& cell) { static_cast<T&>(cell).~T(); };
  }
  return type;
}

template <typename T>
inline const std::uint16_t type_id = register_type(describe_type<T>());

class Cell {
 public:
  Cell() = default;
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;

  const Type& type() const { return registered_types[type_]; }

  template <typename T>
  bool is() const {
    return type_ == type_id<T>;
  }

 private:
  friend class CellList;
  friend class Heap;
  friend class String;  // which is on no list, and keeps its size in the link

  std::uint16_t type_ = 0;
  mutable std::uint16_t link_ = 0;
};

// The base of a type with a destructor. That runs inside the collector, so it must not touch other cells.
class CellWithDestructor : public Cell {
  friend class Heap;
  CellWithDestructor* next_ = nullptr;
};

}  // namespace coalmine
