runnel_test(reply
  SOURCES decoder_test.cpp formats_test.cpp generate_test.cpp handlers_test.cpp interactions_test.cpp
  LIBRARIES runnel::core)
# It replaces operator new, so it has a program of its own.
runnel_test(allocation SOURCES allocation_test.cpp LIBRARIES runnel::core)
