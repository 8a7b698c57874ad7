add_executable(peak_hunt EXCLUDE_FROM_ALL peak_hunt.cpp ${PROJECT_SOURCE_DIR}/fuzz/targets/target.cpp)
set_target_properties(peak_hunt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(peak_hunt PRIVATE coalmine_grammar coalmine_canary fmt::fmt)

pkg_check_modules(boehm IMPORTED_TARGET bdw-gc)
pkg_check_modules(lua_peer IMPORTED_TARGET lua5.4)
if(NOT boehm_FOUND OR NOT lua_peer_FOUND)
  message(STATUS "The engine's benchmark is off: it needs libgc and Lua 5.4")
  return()
endif()

add_executable(engine_bench EXCLUDE_FROM_ALL binary_trees.cpp main.cpp scenarios.cpp stores.cpp trial.cpp)
set_target_properties(engine_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(engine_bench PRIVATE coalmine::engine fmt::fmt PkgConfig::boehm PkgConfig::lua_peer)
