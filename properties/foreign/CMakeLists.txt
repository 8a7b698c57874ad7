add_compile_options(-g)
add_compile_definitions(_GNU_SOURCE)
pkg_search_module(lua REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54)

foreach(module flaws harms sound)
  add_library(${module} MODULE programs/${module}.c)
  set_target_properties(${module} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_include_directories(${module} SYSTEM PRIVATE ${lua_INCLUDE_DIRS})
endforeach()
target_compile_options(sound PRIVATE -fsanitize=fuzzer-no-link)

# The same mistake for each of the other runtimes, in a folder of that runtime's name.
function(add_one_mistake runtime source)
  pkg_check_modules(${runtime} QUIET ${runtime})
  if(NOT ${runtime}_FOUND)
    return()
  endif()
  add_library(one-mistake-${runtime} MODULE programs/${source}.c)
  set_target_properties(one-mistake-${runtime} PROPERTIES PREFIX "" OUTPUT_NAME one_mistake
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/for-${runtime})
  target_include_directories(one-mistake-${runtime} SYSTEM PRIVATE ${${runtime}_INCLUDE_DIRS})
  add_dependencies(foreign_tests one-mistake-${runtime} ${ARGN})
endfunction()

add_executable(capped_lua programs/capped_lua.c)
target_link_libraries(capped_lua PRIVATE coalmine::probe PkgConfig::lua)

add_executable(overflows programs/overflows.c)
target_compile_options(overflows PRIVATE -O0 -fsanitize=address,fuzzer-no-link)
target_link_libraries(overflows PRIVATE coalmine::probe -fsanitize=address,fuzzer-no-link)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(foreign_tests ${sources})
target_compile_options(foreign_tests PRIVATE -O0 -g0)
target_link_libraries(foreign_tests PRIVATE GTest::gtest_main coalmine_test_support coalmine_foreign)
add_dependencies(foreign_tests flaws harms sound capped_lua overflows pebble-malloc pebble-paged runtime_target
                 coalmine_agent coalmine_preload coalmine_edges coalmine_lua)
foreach(lua lua5.1 lua5.2 lua5.3 lua5.5 luajit)
  add_one_mistake(${lua} one_lua_mistake)
endforeach()
if(TARGET coalmine_ruby)
  add_one_mistake(ruby one_ruby_mistake coalmine_ruby)
endif()
gtest_discover_tests(foreign_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
