find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)

# Processes, files and the terminal. The tests use these too.
file(GLOB system_sources CONFIGURE_DEPENDS system/*.cpp)
add_library(coalmine_system STATIC ${system_sources})
target_link_libraries(coalmine_system PUBLIC coalmine_findings Threads::Threads)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${system_sources} ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(coalmine_commands STATIC ${sources})
target_link_libraries(coalmine_commands PUBLIC coalmine_system
                      PRIVATE coalmine_canary coalmine_protocol coalmine_shrinker CLI11::CLI11 pugixml::pugixml PkgConfig::xxhash)
target_compile_definitions(coalmine_commands PRIVATE COALMINE_VERSION="${PROJECT_VERSION}"
                           COALMINE_DESCRIPTION="${PROJECT_DESCRIPTION}")
target_compile_options(coalmine_commands PRIVATE -O1)  # the commands spend their time waiting for children
# Optimising these would take longer than they ever run.
set_source_files_properties(command_line.cpp reports/sarif.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The tools that can read this compiler's profiles.
foreach(tool cov profdata)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-prog-name=llvm-${tool} OUTPUT_VARIABLE llvm_${tool}
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
set_source_files_properties(corpus/line_coverage.cpp PROPERTIES COMPILE_DEFINITIONS
                            "COALMINE_LLVM_COV=\"${llvm_cov}\";COALMINE_LLVM_PROFDATA=\"${llvm_profdata}\"")

file(READ reports/page.css page_style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS reports/page.css)
file(CONFIGURE OUTPUT page_style.h CONTENT "constexpr auto page_style = R\"css(@page_style@)css\";\n" @ONLY)
target_include_directories(coalmine_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(coalmine main.cpp)
target_link_libraries(coalmine PRIVATE coalmine_commands)
