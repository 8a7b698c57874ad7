# What the engine's harness and the C API share: schedules, findings and reports.
add_library(coalmine_findings STATIC schedule.cpp finding.cpp report.cpp json.cpp)
target_include_directories(coalmine_findings PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(coalmine_findings PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE PkgConfig::xxhash)
