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

  # The fuzzer learns nothing from the inner loops of the collector or of a library, and they are hot.
  set(unguided ${sources})
  list(FILTER unguided INCLUDE REGEX "/(guard|space|page_pool|tracer|json_syntax|printer)\\.cpp$")
  list(REMOVE_ITEM sources ${unguided})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "$<TARGET_PROPERTY:COALMINE_GUIDANCE>")
  coalmine_leave_unsanitized(heap/guard.cpp heap/page_pool.cpp heap/space.cpp)
  set_target_properties(coalmine_engine_checked PROPERTIES COALMINE_GUIDANCE "${COALMINE_GUIDANCE_FLAGS}")
endif()
