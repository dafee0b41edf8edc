runnel_test(exchange SOURCES exchange_test.cpp request_test.cpp LIBRARIES runnel::core)
