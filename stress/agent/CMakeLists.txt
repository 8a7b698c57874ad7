# What `coalmine stress` loads into the processes of a run.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline_across_files LANGUAGES CXX)
set(COALMINE_CAN_INLINE ${can_inline_across_files} CACHE INTERNAL "")

# Each carries its own C++ library: loading the shared one would double the time of a short process. Every
# allocation passes through most of their files.
function(add_loaded_part target path)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH folder)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INTERPROCEDURAL_OPTIMIZATION ${COALMINE_CAN_INLINE}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/coalmine/${folder})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/stress/api/include)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -ffunction-sections -fno-plt)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--as-needed,-z,now -static-libgcc
                      $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
  install(TARGETS ${target} LIBRARY DESTINATION libexec/coalmine/${folder})
endfunction()

# Every process gets this one, whether or not it has a runtime.
add_loaded_part(coalmine_preload preload preload/process_log.c preload/restart.c preload/adapter_loading.c
                preload/inheritance.c)
target_link_libraries(coalmine_preload PRIVATE PkgConfig::xxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_loaded_part(coalmine_agent agent ${sources} ${PROJECT_SOURCE_DIR}/findings/schedule.cpp)
target_link_libraries(coalmine_agent PRIVATE PkgConfig::unwind Zydis::Zydis PkgConfig::xxhash)

add_loaded_part(coalmine_edges edges ../edges/edges.cpp)
