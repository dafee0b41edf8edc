target_sources(runnel_core PRIVATE
  conversation_input.cpp exchange.cpp extra_fields.cpp request_settings.cpp retry.cpp
  wire_request.cpp)
