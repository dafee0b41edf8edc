cmake_minimum_required(VERSION 3.25)
project(runnel VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Streams Gemini's structured output as validated fields")

set(RUNNEL_COMPONENTS "" CACHE STRING "Libraries to build beside core: markup, client, tools, sim")
option(RUNNEL_BUILD_COMMAND "Build the runnel command" ${PROJECT_IS_TOP_LEVEL})
option(RUNNEL_INSTALL "Add the rules to install and package" ${PROJECT_IS_TOP_LEVEL})
option(RUNNEL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RUNNEL_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(RUNNEL_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
set(RUNNEL_FUZZING_ENGINE "$ENV{LIB_FUZZING_ENGINE}" CACHE STRING
    "What to link the fuzzers with, such as -fsanitize=fuzzer")

include(cmake/components.cmake)
include(cmake/targets.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

add_subdirectory(engine)

if(RUNNEL_INSTALL)
  include(cmake/install.cmake)
endif()
if(RUNNEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RUNNEL_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(RUNNEL_BUILD_TESTS OR RUNNEL_FUZZING_ENGINE)
  add_subdirectory(fuzz)
endif()
