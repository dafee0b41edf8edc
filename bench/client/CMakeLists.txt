add_executable(client_bench handover.cpp main.cpp readers.cpp)
target_compile_definitions(client_bench PRIVATE BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
add_executable(soak soak.cpp)

foreach(program client_bench soak)
  runnel_configure(${program})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${program} PRIVATE runnel::client runnel::sim fmt::fmt)
endforeach()
