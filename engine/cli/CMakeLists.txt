find_package(CLI11 REQUIRED)

add_executable(runnel
  main.cpp ask.cpp bench.cpp demo.cpp parse.cpp replay.cpp schema.cpp sim.cpp
  asking.cpp console.cpp file_feeder.cpp files.cpp flag_names.cpp json_lines.cpp live_view.cpp
  output.cpp page.cpp reading.cpp streaming.cpp)
runnel_configure(runnel)
target_compile_definitions(runnel PRIVATE RUNNEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(runnel PRIVATE runnel::client runnel::markup runnel::sim CLI11::CLI11 fmt::fmt)
