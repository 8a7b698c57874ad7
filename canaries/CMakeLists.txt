# `coalmine exec` needs canaries too, so that a scenario allocates the same on the plain engine.
add_library(coalmine_canary STATIC canary.cpp)
target_link_libraries(coalmine_canary PUBLIC coalmine_engine)
