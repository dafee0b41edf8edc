find_package(Catch2 REQUIRED)
include(Catch)

# runnel_test(<name> SOURCES <file>... LIBRARIES <target>... [THREADED])
# Builds <name>_tests. THREADED tests get the label "threaded" and also run under TSan.
function(runnel_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg THREADED "" "SOURCES;LIBRARIES")
  add_executable(${name}_tests ${arg_SOURCES})
  runnel_configure(${name}_tests)
  # Optimising assertions costs far more time than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Catch2 comes last, or its copies of inline functions, which no sanitizer sees, replace ours.
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} Catch2::Catch2WithMain)
  set(label single)
  if(arg_THREADED)
    set(label threaded)
    add_dependencies(threaded_tests ${name}_tests)
  endif()
  catch_discover_tests(${name}_tests TEST_PREFIX "${name}: " EXTRA_ARGS --warn NoAssertions
                       PROPERTIES LABELS ${label} TIMEOUT 300
                                  FAIL_REGULAR_EXPRESSION "No test cases matched")
endfunction()
add_custom_target(threaded_tests)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
