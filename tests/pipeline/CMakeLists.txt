runnel_test(pipeline THREADED SOURCES pipeline_test.cpp LIBRARIES runnel::client)
