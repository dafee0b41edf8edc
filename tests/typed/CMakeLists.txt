runnel_test(typed SOURCES typed_test.cpp LIBRARIES runnel::core)
