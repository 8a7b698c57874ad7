find_package(CLI11 REQUIRED)

# Processes, files and the terminal. The tests use these too.
file(GLOB system_sources CONFIGURE_DEPENDS system/*.cpp)
add_library(coalmine_system STATIC ${system_sources})
target_link_libraries(coalmine_system PUBLIC coalmine_findings Threads::Threads)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${system_sources} ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(coalmine_commands STATIC ${sources})
target_link_libraries(coalmine_commands PUBLIC coalmine_system PRIVATE CLI11::CLI11)
# Optimising the flag parser would take longer than it ever runs.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS
  "COALMINE_VERSION=\"${PROJECT_VERSION}\";COALMINE_DESCRIPTION=\"${PROJECT_DESCRIPTION}\"")

add_executable(coalmine main.cpp)
target_link_libraries(coalmine PRIVATE coalmine_commands)
