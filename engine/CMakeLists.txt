find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(tl-expected REQUIRED)

runnel_library(core)
target_link_libraries(runnel_core
  PUBLIC tl::expected
  PRIVATE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json simdjson::simdjson)

add_subdirectory(runnel/exchange)
add_subdirectory(runnel/formats)
add_subdirectory(runnel/gemini)
add_subdirectory(runnel/json)
add_subdirectory(runnel/reply)
add_subdirectory(runnel/schema)
add_subdirectory(runnel/sim)
add_subdirectory(runnel/sse)
add_subdirectory(runnel/typed)
add_subdirectory(runnel/markup)
add_subdirectory(runnel/tools)
add_subdirectory(cli)
