# coalmine_add_fuzzer(NAME SOURCES...) builds a checked libFuzzer target. One of the sources defines
#
#   void coalmine_add_functions(coalmine::FunctionTable& table);
#
# and the target fuzzes what that adds. The `coalmine` command accepts the program by its path.
function(coalmine_add_fuzzer name)
  set(name_source ${CMAKE_CURRENT_BINARY_DIR}/${name}_name.cpp)
  file(CONFIGURE OUTPUT ${name_source} CONTENT "extern const char* const coalmine_target_name = \"${name}\";\n")
  add_executable(${name} ${name_source} ${ARGN})
  target_link_libraries(${name} PRIVATE coalmine::fuzzer)
  target_compile_options(${name} PRIVATE ${COALMINE_GUIDANCE_FLAGS})
endfunction()
