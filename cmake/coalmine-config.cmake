# What find_package(coalmine) reads.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)

include(${CMAKE_CURRENT_LIST_DIR}/coalmine-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add_fuzzer.cmake)

# coalmine::fuzzer exists only if the compiler can use it, just as when Coalmine is a subdirectory.
if(CMAKE_CXX_COMPILER_LOADED)
  coalmine_find_fuzzing_obstacle(coalmine_fuzzing_obstacle)
  if(coalmine_fuzzing_obstacle)
    message(STATUS "Coalmine's fuzz targets are off: ${coalmine_fuzzing_obstacle}")
  else()
    include(${CMAKE_CURRENT_LIST_DIR}/coalmine-fuzzer-targets.cmake OPTIONAL)
  endif()
  unset(coalmine_fuzzing_obstacle)
endif()
