# A project of its own, which embeds Coalmine's engine and has its native functions fuzzed.
cmake_minimum_required(VERSION 3.22)
project(queues LANGUAGES CXX)

set(COALMINE_GIT_URL "" CACHE STRING "Fetch Coalmine from this repository, and not use an installed one")
set(COALMINE_GIT_TAG main CACHE STRING "The commit to fetch")
if(COALMINE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(coalmine GIT_REPOSITORY ${COALMINE_GIT_URL} GIT_TAG ${COALMINE_GIT_TAG})
  FetchContent_MakeAvailable(coalmine)
else()
  find_package(coalmine 0.1 REQUIRED)
endif()

add_executable(queues main.cpp queue.cpp)
target_link_libraries(queues PRIVATE coalmine::engine)

# A fuzz target compiles the same sources again, against the checked engine.
if(TARGET coalmine::fuzzer)
  coalmine_add_fuzzer(queue_fuzzer fuzzer.cpp queue.cpp)
  coalmine_add_fuzzer(careless_fuzzer careless_fuzzer.cpp queue.cpp)
endif()
