find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS context)
find_package(EXPAT REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)

runnel_library(markup fenced_reader.cpp xml.cpp yaml.cpp yaml_events.cpp yaml_scalar.cpp)
target_link_libraries(runnel_markup
  PUBLIC runnel::core
  PRIVATE Boost::context EXPAT::EXPAT fmt::fmt PkgConfig::yaml)

# Distributions backported reparse deferral without changing expat's version.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES EXPAT::EXPAT)
check_cxx_symbol_exists(XML_SetReparseDeferralEnabled expat.h RUNNEL_EXPAT_DEFERS)
if(RUNNEL_EXPAT_DEFERS)
  target_compile_definitions(runnel_markup PRIVATE RUNNEL_EXPAT_DEFERS)
endif()
