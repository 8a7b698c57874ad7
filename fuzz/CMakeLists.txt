# What the command needs of this folder. It runs no checked code.
add_library(coalmine_protocol STATIC protocol.cpp)
target_link_libraries(coalmine_protocol PUBLIC coalmine_findings)
set_source_files_properties(protocol.cpp PROPERTIES COMPILE_OPTIONS -O0)
