describe_runtime(ruby)
pkg_search_module(ruby ruby)
find_program(RUBY_PROGRAM ruby)
if(NOT ruby_FOUND OR NOT RUBY_PROGRAM)
  unset(RUBY_PROGRAM CACHE)
  message(STATUS "The Ruby adapter is off: install ruby-dev to have it")
  return()
endif()

# The headers give only the shapes of the API's functions, so one adapter serves every version.
# The list is made now, since the lint needs it too.
execute_process(COMMAND ${RUBY_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/list_api.rb api_functions.new ${ruby_INCLUDE_DIRS}
                WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/api_functions.new ${CMAKE_CURRENT_BINARY_DIR}/api_functions.inc ONLY_IF_DIFFERENT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS list_api.rb)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_loaded_part(coalmine_ruby runtimes/ruby ${sources})
set(loop ${PROJECT_BINARY_DIR}/libexec/coalmine/runtimes/ruby-loop.rb)
configure_file(loop.rb ${loop} COPYONLY)
install(FILES ${loop} DESTINATION libexec/coalmine/runtimes)
target_include_directories(coalmine_ruby PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(coalmine_ruby PRIVATE coalmine::probe-static)
