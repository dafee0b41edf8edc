runnel_test(http2 SOURCES http2_test.cpp resolver_test.cpp LIBRARIES runnel::client)
