find_package(Boost 1.81 CONFIG REQUIRED)
target_link_libraries(runnel_core PUBLIC Boost::headers)

target_sources(runnel_core PRIVATE schema_writer.cpp tape.cpp)
