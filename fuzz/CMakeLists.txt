find_package(nlohmann_json REQUIRED)

add_custom_target(fuzzers)
if(NOT RUNNEL_FUZZING_ENGINE)
  add_library(fuzz_replay OBJECT support/replay.cpp)
  runnel_configure(fuzz_replay)
endif()

# runnel_fuzzer(<name> <library>...) builds fuzz_<name> from <name>.cpp. Its seeds are in
# seeds/<name>/, and its dictionary is <name>.dict, or else gemini.dict. Without a fuzzing engine
# it becomes a test that replays its seeds.
function(runnel_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  runnel_configure(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  add_dependencies(fuzzers fuzz_${name})
  if(RUNNEL_FUZZING_ENGINE)
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN} ${RUNNEL_FUZZING_ENGINE})
  else()
    target_compile_options(fuzz_${name} PRIVATE -O0)
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN} fuzz_replay)
    add_test(NAME "fuzz: ${name} passes its seeds"
             COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  endif()
endfunction()

runnel_fuzzer(assembler runnel::core nlohmann_json::nlohmann_json)
runnel_fuzzer(decoder runnel::core)
runnel_fuzzer(envelope runnel::core)
runnel_fuzzer(exchange runnel::core)
runnel_fuzzer(http2_session runnel::client)
runnel_fuzzer(interactions runnel::core)
runnel_fuzzer(reply runnel::sim)
runnel_fuzzer(sse runnel::core)
runnel_fuzzer(schema runnel::core)
runnel_fuzzer(validator runnel::core)
runnel_fuzzer(xml runnel::markup)
runnel_fuzzer(yaml runnel::markup)
