# Sets the variable to the reason why this compiler cannot build a fuzz target, or to nothing if it can.
function(coalmine_find_fuzzing_obstacle variable)
  set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  set(${variable} "" PARENT_SCOPE)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    set(${variable} "they need Clang 16 or newer, and the compiler is ${compiler}" PARENT_SCOPE)
    return()
  endif()

  include(CheckLinkerFlag)
  check_linker_flag(CXX -fsanitize=address COALMINE_LINKS_ASAN)
  if(NOT COALMINE_LINKS_ASAN)
    unset(COALMINE_LINKS_ASAN CACHE)  # look again once it is installed
    set(${variable} "${compiler} lacks its sanitizer libraries (on Debian, libclang-rt-N-dev)" PARENT_SCOPE)
  endif()
endfunction()

# coalmine_add_fuzzer(NAME SOURCES...) builds a checked libFuzzer target. One of the sources defines
#
#   void coalmine_add_functions(coalmine::FunctionTable& table);
#
# and the target fuzzes what that adds. The `coalmine` command accepts the program by its path.
function(coalmine_add_fuzzer name)
  coalmine_find_fuzzing_obstacle(obstacle)
  if(NOT obstacle AND NOT TARGET coalmine::fuzzer)
    set(obstacle "this Coalmine was built without its checked engine")
  endif()
  if(obstacle)
    message(FATAL_ERROR "No fuzz targets can be built: ${obstacle}. "
                        "To do without ${name}, put this call inside if(TARGET coalmine::fuzzer).")
  endif()
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE coalmine::fuzzer)
endfunction()
