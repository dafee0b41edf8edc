find_package(CLI11 REQUIRED)

add_executable(runnel
  main.cpp parse.cpp replay.cpp schema.cpp sim.cpp
  console.cpp file_feeder.cpp files.cpp json_lines.cpp live_view.cpp output.cpp page.cpp
  reading.cpp)
runnel_configure(runnel)
target_compile_definitions(runnel PRIVATE RUNNEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(runnel PRIVATE runnel::markup runnel::sim CLI11::CLI11 fmt::fmt)
