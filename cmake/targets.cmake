# Settings that apply to runnel's own targets and never reach a user's.
function(runnel_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion
                                           -Wno-sign-conversion)
  if(RUNNEL_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# Declares the library runnel::<name>. Its directories add their files with target_sources.
function(runnel_library name)
  add_library(runnel_${name} STATIC ${ARGN})
  add_library(runnel::${name} ALIAS runnel_${name})
  set_target_properties(runnel_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(runnel_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine>)
  runnel_configure(runnel_${name})
endfunction()
