runnel_test(markup SOURCES markup_test.cpp LIBRARIES runnel::markup)
