find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)

runnel_library(client
  call.cpp client.cpp conversation.cpp credentials.cpp destination.cpp engine.cpp history_file.cpp
  lane.cpp masker.cpp meter.cpp recorder.cpp reply.cpp settings.cpp transfer.cpp)
target_compile_definitions(runnel_client PRIVATE RUNNEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(runnel_client
  PUBLIC runnel::core Boost::headers Threads::Threads
  PRIVATE Boost::url fmt::fmt OpenSSL::SSL PkgConfig::nghttp2)
