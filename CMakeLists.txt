cmake_minimum_required(VERSION 3.22)
project(coalmine VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds rooting bugs and dishonest memory ceilings in garbage-collected runtimes")

option(COALMINE_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
  set(can_check ON)
endif()
option(COALMINE_CHECKED "Build the checked engine and the fuzz targets (Clang 16 or newer)" ${can_check})
option(COALMINE_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The build tree has the layout of an installation, so the command finds its parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${COALMINE_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(COALMINE_CHECKED)
  include(cmake/checked.cmake)
endif()

add_subdirectory(engine)
add_subdirectory(probe)
add_subdirectory(canaries)
add_subdirectory(fuzz)
add_subdirectory(cli)

# The target `product` builds everything above this line, and so none of the tests.
function(coalmine_add_to_product folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  list(REMOVE_ITEM targets product)
  add_dependencies(product coalmine ${targets})
  foreach(subfolder IN LISTS subfolders)
    coalmine_add_to_product(${subfolder})
  endforeach()
endfunction()
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(product)
  coalmine_add_to_product(${PROJECT_SOURCE_DIR})
endif()

if(COALMINE_TESTS)
  enable_testing()
  add_subdirectory(properties)
endif()
