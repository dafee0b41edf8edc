target_sources(runnel_core PRIVATE
  assembler.cpp characters.cpp decimal.cpp escape.cpp key_stack.cpp number.cpp path.cpp simd.cpp
  syntax_error.cpp text.cpp text_buffer.cpp tree.cpp tree_builder.cpp)

# Older Highways leave out the AVX-512 target with byte compression unless it is asked for.
set_source_files_properties(simd.cpp TARGET_DIRECTORY runnel_core
                            PROPERTIES COMPILE_DEFINITIONS HWY_WANT_AVX3_DL)
