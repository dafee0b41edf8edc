runnel_test(cli THREADED
  SOURCES process.cpp ask_test.cpp files_test.cpp
  LIBRARIES runnel::sim)
target_compile_definitions(cli_tests PRIVATE RUNNEL_COMMAND="$<TARGET_FILE:runnel>")
add_dependencies(cli_tests runnel)
