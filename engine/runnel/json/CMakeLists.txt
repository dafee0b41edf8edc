target_sources(runnel_core PRIVATE number.cpp path.cpp text_buffer.cpp)
