# What the command needs of this folder. It runs no checked code.
add_library(coalmine_protocol STATIC protocol.cpp)
target_link_libraries(coalmine_protocol PUBLIC coalmine_findings)
set_source_files_properties(protocol.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(NOT COALMINE_CHECKED)
  return()
endif()

add_library(coalmine_generator STATIC generator.cpp literals.cpp mutator.cpp target.cpp)
target_link_libraries(coalmine_generator PUBLIC coalmine_harness)

set(COALMINE_FUZZING_ENGINE -fsanitize=fuzzer CACHE STRING "What links libFuzzer")
add_library(coalmine_fuzzer STATIC examiner.cpp fatal_findings.cpp journal.cpp libfuzzer.cpp spectators.cpp worker.cpp)
add_library(coalmine::fuzzer ALIAS coalmine_fuzzer)
target_link_libraries(coalmine_fuzzer PUBLIC coalmine_generator coalmine_protocol ${COALMINE_FUZZING_ENGINE})

include(${PROJECT_SOURCE_DIR}/cmake/add_fuzzer.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/coalmine/targets)
set(targets property_store element_store budget reader builders reentry call_stack finalizers)
foreach(target IN LISTS targets)
  coalmine_add_fuzzer(${target})
endforeach()
add_custom_target(fuzz_targets DEPENDS ${targets})

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/coalmine)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpora ${PROJECT_BINARY_DIR}/share/coalmine/corpora SYMBOLIC)
