# A project of its own. With runnel installed:
#   cmake -S examples -B build/examples && cmake --build build/examples
cmake_minimum_required(VERSION 3.25)
project(runnel_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(runnel 0.1 REQUIRED COMPONENTS client sim tools)
endif()
find_package(CURL REQUIRED)

foreach(example IN ITEMS early_routing libcurl_decoder recover_truncation review_decision
                         saved_conversation typed_extraction web_relay)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE runnel::client runnel::sim)
endforeach()
target_link_libraries(libcurl_decoder PRIVATE CURL::libcurl)
target_link_libraries(review_decision PRIVATE runnel::tools)
