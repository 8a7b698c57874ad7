# `coalmine exec` needs canaries too, so that a scenario allocates the same on the plain engine.
add_library(coalmine_canary STATIC canary.cpp)
target_link_libraries(coalmine_canary PUBLIC coalmine_engine)

if(COALMINE_CHECKED)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(coalmine_harness STATIC ${sources})
  target_link_libraries(coalmine_harness PUBLIC coalmine_engine_checked coalmine_findings)
  list(FILTER sources EXCLUDE REGEX "/canary\\.cpp$")
  coalmine_leave_unsanitized(${sources})
  set_source_files_properties(backtrace.cpp PROPERTIES COMPILE_DEFINITIONS COALMINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}/")
endif()
