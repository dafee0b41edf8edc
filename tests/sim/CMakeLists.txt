find_package(CURL REQUIRED)

runnel_test(sim THREADED
  SOURCES envelope_test.cpp frames_test.cpp instance_test.cpp intake_test.cpp server_test.cpp
  LIBRARIES runnel::sim CURL::libcurl)
