# What the engine's harness and the C API share: schedules, findings and reports.
add_library(coalmine_findings STATIC schedule.cpp finding.cpp report.cpp json.cpp)
target_include_directories(coalmine_findings PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(coalmine_findings PUBLIC fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                      PRIVATE $<BUILD_INTERFACE:PkgConfig::xxhash>)

add_subdirectory(api)
if(NOT COALMINE_COMMAND)
  return()
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_subdirectory(agent)
  add_subdirectory(adapters)
else()
  message(STATUS "coalmine stress is off: its agent is for x86-64")
endif()
