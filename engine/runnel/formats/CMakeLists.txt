target_sources(runnel_core PRIVATE fence.cpp json_document.cpp json_reply.cpp plain.cpp)
