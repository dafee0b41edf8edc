target_sources(runnel_core PRIVATE
  call_readers.cpp decoder.cpp delivery.cpp event_queue.cpp parser.cpp repetition.cpp result_writer.cpp
  snapshot.cpp subscriptions.cpp)
