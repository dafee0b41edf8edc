find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)

runnel_library(sim
  envelope.cpp instance.cpp script.cpp server.cpp
  detail/certificate.cpp detail/errors.cpp detail/generate_intake.cpp detail/generate_outline.cpp
  detail/intake.cpp detail/interaction_intake.cpp detail/interaction_outline.cpp detail/outline.cpp
  detail/playback.cpp detail/service.cpp detail/session.cpp detail/tokens.cpp)
target_link_libraries(runnel_sim
  PUBLIC runnel::core
  PRIVATE Boost::headers fmt::fmt OpenSSL::SSL PkgConfig::nghttp2 Threads::Threads)
