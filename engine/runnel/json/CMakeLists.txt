target_sources(runnel_core PRIVATE
  assembler.cpp decimal.cpp escape.cpp key_stack.cpp number.cpp path.cpp simd.cpp syntax_error.cpp
  text.cpp text_buffer.cpp tree.cpp tree_builder.cpp)
