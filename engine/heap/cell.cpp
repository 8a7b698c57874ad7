#include "engine/heap/cell.h"

#include <stdexcept>

namespace coalmine {

constinit Type registered_types[max_types];

std::uint16_t register_type(const Type& type) {
  static std::uint16_t count = 0;
  if (count + 1U == max_types) throw std::length_error("too many managed types");
  registered_types[++count] = type;
  return count;
}

}  // namespace coalmine
