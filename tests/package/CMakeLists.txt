# scripts/package-test builds this program against each packaged form of runnel.
add_executable(package_consumer consumer/main.cpp)
runnel_configure(package_consumer)
target_link_libraries(package_consumer PRIVATE runnel::core)
add_test(NAME "package: the consumer decodes a reply" COMMAND package_consumer)
