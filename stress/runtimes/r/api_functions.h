// What each function of R's API does with values.
#pragma once

#include <string_view>

namespace coalmine::stress::r {

struct ApiFunction {
  unsigned value_arguments = 0;  // a bit for each integer register that holds a value
  bool gives_value = false;
  bool gives_pointer = false;  // into its first argument
  bool may_allocate = false;
  bool gives_scratch =
      false;              // perhaps: a pointer into a vector that lasts until `vmaxset`, or the routine's end
  bool fetches = false;   // a part of a value
  bool replaces = false;  // likewise
  unsigned char whole = 0, part = 1;  // the registers that say which
};

ApiFunction api_function_named(std::string_view name);

}  // namespace coalmine::stress::r
