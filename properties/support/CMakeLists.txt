# For tests that run the built command.
add_library(coalmine_test_support STATIC end_to_end.cpp)
target_compile_options(coalmine_test_support PRIVATE -O0)
target_compile_definitions(coalmine_test_support PRIVATE COALMINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(coalmine_test_support PUBLIC coalmine_system GTest::gtest)
add_dependencies(coalmine_test_support coalmine)
