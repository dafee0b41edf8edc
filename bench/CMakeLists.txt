find_package(benchmark REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)

# The peers alone are tuned to this machine, as their best users would build them.
add_library(bench_peers STATIC peers.cpp)
target_compile_features(bench_peers PUBLIC cxx_std_20)
target_compile_options(bench_peers PRIVATE -O3 -march=native)
target_link_libraries(bench_peers PRIVATE Boost::headers simdjson::simdjson)

add_executable(core_bench
  main.cpp workload.cpp
  decoder_bench.cpp
  gate_bench.cpp
  interface_bench.cpp
  schema_bench.cpp
  stage_bench.cpp)
runnel_configure(core_bench)
target_include_directories(core_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(core_bench PRIVATE
  runnel::markup runnel::sim runnel::tools bench_peers benchmark::benchmark fmt::fmt)

if(TARGET runnel)
  target_sources(core_bench PRIVATE command_bench.cpp)
  set_source_files_properties(command_bench.cpp PROPERTIES
    COMPILE_DEFINITIONS RUNNEL_COMMAND="$<TARGET_FILE:runnel>")
  add_dependencies(core_bench runnel)
endif()

add_subdirectory(client)
