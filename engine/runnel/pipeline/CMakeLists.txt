target_sources(runnel_client PRIVATE batch.cpp mailbox.cpp)
