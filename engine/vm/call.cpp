#include "engine/vm/call.h"

#include <fmt/core.h>

#include "engine/values/display.h"

namespace coalmine {

void Call::reject(std::size_t index, std::string_view wanted) const {
  const Value operand = (*this)[index];
  throw TypeError(fmt::format("operand {} of {}: expected {}, got {}", index + 1, function_.name, wanted,
                              operand.is_integer() ? display(operand) : std::string(type_name_of(operand))));
}

}  // namespace coalmine
