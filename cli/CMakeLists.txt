find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(coalmine ${sources})
target_compile_definitions(coalmine PRIVATE COALMINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(coalmine PRIVATE coalmine_findings CLI11::CLI11)
