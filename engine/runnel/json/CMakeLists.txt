target_sources(runnel_core PRIVATE decimal.cpp number.cpp path.cpp text_buffer.cpp)
