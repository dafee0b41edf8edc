find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)

runnel_library(tools
  decision.cpp gate.cpp loop.cpp paused_run.cpp sqlite_ledger.cpp
  detail/closed.cpp detail/digest.cpp detail/office.cpp detail/passage.cpp)
target_link_libraries(runnel_tools
  PUBLIC runnel::client
  PRIVATE fmt::fmt OpenSSL::Crypto SQLite::SQLite3 Threads::Threads)
