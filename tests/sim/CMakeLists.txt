find_package(CURL REQUIRED)

runnel_test(sim THREADED
  SOURCES frames_test.cpp intake_test.cpp server_test.cpp
  LIBRARIES runnel::sim CURL::libcurl)
