add_library(file_functions STATIC files.cpp)
target_link_libraries(file_functions PUBLIC coalmine::engine)

add_executable(file_descriptors main.cpp)
target_link_libraries(file_descriptors PRIVATE file_functions)
set_target_properties(file_descriptors PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME FileDescriptors.TheExampleReadsAMillionBytes COMMAND file_descriptors)
set_tests_properties(FileDescriptors.TheExampleReadsAMillionBytes PROPERTIES PASS_REGULAR_EXPRESSION "^1000000\n$")
