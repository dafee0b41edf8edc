# A user's project that wants runnel::core alone: installed, or from the git URL in RUNNEL_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(RUNNEL_URL)
  include(FetchContent)
  FetchContent_Declare(runnel GIT_REPOSITORY ${RUNNEL_URL} GIT_TAG ${RUNNEL_TAG})
  FetchContent_MakeAvailable(runnel)
else()
  find_package(runnel 0.1 REQUIRED ${RUNNEL_WANTED})
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE runnel::core)
