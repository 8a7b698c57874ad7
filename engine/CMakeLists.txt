file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

function(add_engine name kind)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                             $<INSTALL_INTERFACE:include/coalmine-engine>)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  # The two kinds lay out their cells differently, so CMake refuses a program that links both.
  set_target_properties(${name} PROPERTIES COMPATIBLE_INTERFACE_STRING COALMINE_PLAIN_OR_CHECKED
                        INTERFACE_COALMINE_PLAIN_OR_CHECKED ${kind})
endfunction()

add_engine(coalmine_engine plain)
add_library(coalmine::engine ALIAS coalmine_engine)

if(COALMINE_CHECKED)
  add_engine(coalmine_engine_checked checked)
  target_link_libraries(coalmine_engine_checked PUBLIC coalmine_checked)

  coalmine_leave_unsanitized(heap/guard.cpp heap/page_pool.cpp heap/space.cpp)
  set(guidance ${COALMINE_GUIDANCE_FLAGS} -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unguided.txt)
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/unguided.txt)

  # Only a target that mutates bytes can reach anything new in the reader. It links these objects in place of the
  # library's, which have no counters. They keep their sanitizers, because any target may replay the reader's findings.
  set(reader ${sources})
  list(FILTER reader INCLUDE REGEX "/vm/(header_reader|reader|sizes|printer|program)\\.cpp$")
  add_library(coalmine_checked_reader OBJECT ${reader})
  target_link_libraries(coalmine_checked_reader PRIVATE coalmine_engine_checked fmt::fmt)
  target_compile_options(coalmine_checked_reader PRIVATE ${guidance})

  # The plain engine shares these sources, so their flags come from the target that is being built.
  list(REMOVE_ITEM sources ${reader})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS "$<TARGET_PROPERTY:COALMINE_GUIDANCE>")
  set_target_properties(coalmine_engine_checked PROPERTIES COALMINE_GUIDANCE "${guidance}")
endif()
