target_sources(runnel_core PRIVATE
  argument_writer.cpp body_splitter.cpp envelope_template.cpp error_reader.cpp
  generate_chunk.cpp generate_reader.cpp history.cpp interactions_reader.cpp on_demand.cpp
  transcript.cpp turn.cpp)
