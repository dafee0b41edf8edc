# Installs each library with its headers, its part of the CMake package and its pkg-config file.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The headers that users include. Those that they include in turn are installed too, and no others.
set(core_headers
  exchange/exchange json/text reply/decoder reply/event_queue reply/parser reply/snapshot
  reply/subscriptions typed/typed)
set(markup_headers markup/formats)
set(client_headers runnel)
set(tools_headers tools/async tools/typed_tool)
set(sim_headers sim/instance sim/server)

# How a user's build finds a target that a library links: with find_package, or with
# pkg_check_modules if it is in PkgConfig::; as a pkg-config module, or as flags; and in Debian.
function(runnel_dependency target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;MODULE;FLAGS;DEBIAN" "")
  foreach(way IN ITEMS PACKAGE MODULE FLAGS DEBIAN)
    set(${target}.${way} "${arg_${way}}" PARENT_SCOPE)
  endforeach()
endfunction()

find_package(Boost CONFIG REQUIRED)
set(boost ${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})
runnel_dependency(Boost::headers PACKAGE "Boost ${Boost_VERSION} EXACT CONFIG"
                  DEBIAN libboost${boost}-dev)
foreach(part IN ITEMS context url)
  runnel_dependency(Boost::${part} PACKAGE "Boost ${Boost_VERSION} EXACT CONFIG COMPONENTS ${part}"
                    FLAGS -lboost_${part} DEBIAN libboost-${part}${boost}-dev)
endforeach()
runnel_dependency(EXPAT::EXPAT PACKAGE EXPAT MODULE expat DEBIAN libexpat1-dev)
runnel_dependency(fmt::fmt PACKAGE fmt MODULE fmt DEBIAN libfmt-dev)
runnel_dependency(hwy::hwy PACKAGE hwy MODULE libhwy DEBIAN libhwy-dev)
runnel_dependency(OpenSSL::Crypto PACKAGE "OpenSSL 3" MODULE libcrypto DEBIAN libssl-dev)
runnel_dependency(OpenSSL::SSL PACKAGE "OpenSSL 3" MODULE openssl DEBIAN libssl-dev)
runnel_dependency(PkgConfig::nghttp2 MODULE libnghttp2 DEBIAN libnghttp2-dev)
runnel_dependency(PkgConfig::pcre2 MODULE libpcre2-8 DEBIAN libpcre2-dev)
runnel_dependency(PkgConfig::yaml MODULE yaml-0.1 DEBIAN libyaml-dev)
runnel_dependency(simdjson::simdjson PACKAGE simdjson MODULE simdjson DEBIAN libsimdjson-dev)
runnel_dependency(SQLite::SQLite3 PACKAGE SQLite3 MODULE sqlite3 DEBIAN libsqlite3-dev)
runnel_dependency(Threads::Threads PACKAGE Threads FLAGS -pthread)
runnel_dependency(tl::expected PACKAGE tl-expected DEBIAN libexpected-dev)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/runnel)
set(staging ${PROJECT_BINARY_DIR}/package)

function(runnel_install_headers)
  set(waiting ${ARGN})
  while(waiting)
    list(POP_FRONT waiting header)
    if(header IN_LIST installed_headers)
      continue()
    endif()
    list(APPEND installed_headers ${header})
    set(file ${PROJECT_SOURCE_DIR}/engine/runnel/${header}.hpp)
    cmake_path(GET header PARENT_PATH directory)
    install(FILES ${file} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/runnel/${directory})

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(STRINGS ${file} included REGEX "^#include <runnel/")
    list(TRANSFORM included REPLACE "^#include <runnel/(.*)\\.hpp>.*" "\\1")
    list(APPEND waiting ${included})
  endwhile()
  set(installed_headers ${installed_headers} PARENT_SCOPE)
endfunction()

# The libraries are static, so a user links all that they link.
function(runnel_install_library component)
  target_include_directories(runnel_${component}
                             INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS runnel_${component} EXPORT ${component})
  install(EXPORT ${component} NAMESPACE runnel:: FILE ${component}-targets.cmake
          DESTINATION ${package_directory})

  set(lookups "")
  set(modules "")
  set(flags "")
  get_target_property(linked runnel_${component} LINK_LIBRARIES)
  list(FILTER linked EXCLUDE REGEX "^::@")  # CMake's marks for links made in another directory.
  foreach(target IN LISTS linked)
    if(target MATCHES "^runnel::(.*)")
      string(APPEND lookups "runnel_needs_component(${CMAKE_MATCH_1})\n")
      list(APPEND modules runnel-${CMAKE_MATCH_1})
    elseif(NOT DEFINED ${target}.MODULE)
      message(FATAL_ERROR "Add a runnel_dependency for ${target} to ${CMAKE_CURRENT_LIST_FILE}")
    elseif(target MATCHES "^PkgConfig::(.*)")
      string(APPEND lookups "runnel_needs_module(${CMAKE_MATCH_1} ${${target}.MODULE})\n")
    else()
      string(APPEND lookups "runnel_needs_package(${${target}.PACKAGE})\n")
    endif()
    list(APPEND modules ${${target}.MODULE})
    list(APPEND flags ${${target}.FLAGS})
    list(APPEND debian_packages ${${target}.DEBIAN})
  endforeach()
  set(debian_packages ${debian_packages} PARENT_SCOPE)

  file(CONFIGURE OUTPUT ${staging}/${component}.cmake @ONLY CONTENT
       "@lookups@include(\"\${CMAKE_CURRENT_LIST_DIR}/@component@-targets.cmake\")\n")
  install(FILES ${staging}/${component}.cmake DESTINATION ${package_directory})

  list(JOIN modules ", " modules)
  list(JOIN flags " " flags)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/runnel.pc.in ${staging}/runnel-${component}.pc @ONLY)
  install(FILES ${staging}/runnel-${component}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(installed_headers "")
set(debian_packages pkg-config)
foreach(component IN LISTS runnel_components)
  runnel_install_headers(${${component}_headers})
  runnel_install_library(${component})
endforeach()
if(RUNNEL_BUILD_COMMAND)
  install(TARGETS runnel)
endif()
install(FILES LICENSE CHANGELOG.md TYPE DOC)

configure_file(cmake/runnel-config.cmake.in ${staging}/runnel-config.cmake @ONLY)
write_basic_package_version_file(${staging}/runnel-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${staging}/runnel-config.cmake ${staging}/runnel-config-version.cmake
        DESTINATION ${package_directory})

if(PROJECT_IS_TOP_LEVEL)
  list(REMOVE_DUPLICATES debian_packages)
  list(JOIN debian_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The runnel authors")
  set(CPACK_PACKAGE_DESCRIPTION "The runnel command, and static C++20 libraries with their headers.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
