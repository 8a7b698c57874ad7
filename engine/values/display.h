#pragma once

#include <string>
#include <string_view>

#include "engine/heap/value.h"

namespace coalmine {

// "nil", "integer", or the name of the cell's type.
std::string_view type_name_of(Value value);

// What `print` shows: an integer or a string as it is, and a container as its type and size.
std::string display(Value value);

}  // namespace coalmine
