#include "engine/values/display.h"

#include <fmt/core.h>

#include "engine/values/array.h"
#include "engine/values/object.h"
#include "engine/values/string.h"

namespace coalmine {

std::string_view type_name_of(Value value) {
  if (value.is_cell()) return value.cell().type().name;
  return value.is_integer() ? "integer" : "nil";
}

std::string display(Value value) {
  if (value.is_integer()) return std::to_string(value.as_integer());
  if (const auto* string = value.as<String>()) return std::string(string->text());
  if (const auto* array = value.as<Array>()) return fmt::format("<array of {}>", array->size());
  if (const auto* object = value.as<Object>())
    return fmt::format("<object of {}>", object->properties.size());
  return value.is_cell() ? fmt::format("<{}>", type_name_of(value)) : "nil";
}

}  // namespace coalmine
