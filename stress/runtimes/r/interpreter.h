// Where R's own library lies in memory, and a package's variables.
#pragma once

#include <Rinternals.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace coalmine::stress::r {

inline const void* address_in_interpreter() { return reinterpret_cast<const void*>(&Rf_cons); }

inline bool is_in_interpreter(std::uintptr_t address) {
  static const dl_find_object library = [] {
    dl_find_object found{};
    _dl_find_object(const_cast<void*>(address_in_interpreter()), &found);
    return found;
  }();
  return address >= reinterpret_cast<std::uintptr_t>(library.dlfo_map_start) &&
         address < reinterpret_cast<std::uintptr_t>(library.dlfo_map_end);
}

// Whether the package that holds this code has a variable that points to these bytes. Its variables follow
// its dynamic section.
inline bool has_variable_pointing_to(std::uintptr_t code, std::uintptr_t start, std::size_t size) {
  dl_find_object library{};
  if (_dl_find_object(reinterpret_cast<void*>(code), &library) != 0 || is_in_interpreter(code)) return false;
  const auto* first = reinterpret_cast<const std::uintptr_t*>(library.dlfo_link_map->l_ld);
  const auto count =
      (static_cast<char*>(library.dlfo_map_end) - reinterpret_cast<const char*>(first)) / sizeof *first;
  return std::ranges::any_of(std::span(first, count),
                             [&](std::uintptr_t word) { return word - start < size; });
}

}  // namespace coalmine::stress::r
