find_package(SQLite3 REQUIRED)

runnel_test(tools THREADED SOURCES gate_test.cpp ledger_test.cpp loop_test.cpp
            LIBRARIES runnel::tools runnel::sim SQLite::SQLite3)
target_compile_definitions(tools_tests PRIVATE STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored")
