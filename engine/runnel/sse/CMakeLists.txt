target_sources(runnel_core PRIVATE framer.cpp)
