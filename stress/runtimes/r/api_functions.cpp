#include "stress/runtimes/r/api_functions.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace coalmine::stress::r {
namespace {

struct Declaration {
  std::string_view name;
  char result;  // 'v' for a value, '*' for a pointer
  unsigned value_arguments;
};

// Made from R's headers by declarations.cmake.
constexpr Declaration declarations[] = {
#include "declarations.inc"
};

struct PartAccess {
  std::string_view name;
  bool replaces;
  unsigned char whole = 0, part = 1;
};

constexpr auto part_accesses = std::to_array<PartAccess>({{"Rf_getAttrib", false},
                                                          {"Rf_setAttrib", true},
                                                          {"R_do_slot", false},
                                                          {"R_do_slot_assign", true},
                                                          {"VECTOR_ELT", false},
                                                          {"SET_VECTOR_ELT", true},
                                                          {"STRING_ELT", false},
                                                          {"SET_STRING_ELT", true},
                                                          {"Rf_findVarInFrame", false},
                                                          {"Rf_findVarInFrame3", false},
                                                          {"Rf_findVar", false, 1, 0},
                                                          {"Rf_eval", false, 1, 0},
                                                          {"R_getVar", false, 1, 0},
                                                          {"R_getVarEx", false, 1, 0},
                                                          {"Rf_defineVar", true, 2, 0},
                                                          {"Rf_setVar", true, 2, 0},
                                                          {"R_removeVarFromFrame", true, 1, 0}});

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

// Those that are called in the innermost loops, where a consult would cost most. One that allocates all the
// same, for a vector that is computed on demand, is only not injected into.
bool is_accessor(std::string_view name) {
  const bool is_capitals =
      std::ranges::none_of(name, [](unsigned char letter) { return std::islower(letter) != 0; });
  return (is_capitals && !name.ends_with("DUPLICATE_ATTRIB")) || name.starts_with("Rf_is") ||
         name.starts_with("R_ExternalPtr") || name.starts_with("R_altrep_") ||
         is_among(name, {"Rf_protect", "R_ProtectWithIndex", "R_Reprotect", "Rf_unprotect_ptr", "Rf_length",
                         "Rf_xlength", "Rf_getCharCE", "R_ReleaseObject"});
}

}  // namespace

ApiFunction api_function_named(std::string_view name) {
  const bool gives_scratch =
      is_among(name, {"R_alloc", "S_alloc", "S_realloc"}) || name.starts_with("Rf_translateChar");
  const auto* declared = std::ranges::find(declarations, name, &Declaration::name);
  if (declared == std::end(declarations)) {
    return {.may_allocate = gives_scratch || is_among(name, {"Rf_warning", "GetRNGstate", "PutRNGstate"}),
            .gives_scratch = gives_scratch};
  }
  ApiFunction function{
      .value_arguments = declared->value_arguments,
      .gives_value = declared->result == 'v' && name != "Rf_protect" && !name.starts_with("SET"),
      .gives_pointer = declared->result == '*',
      .may_allocate = !is_accessor(name),
      .gives_scratch = gives_scratch};
  if (const auto* access = std::ranges::find(part_accesses, name, &PartAccess::name);
      access != part_accesses.end()) {
    (access->replaces ? function.replaces : function.fetches) = true;
    function.whole = access->whole;
    function.part = access->part;
  }
  return function;
}

}  // namespace coalmine::stress::r
