target_sources(runnel_client PRIVATE connection.cpp pool.cpp route.cpp session.cpp tls.cpp)
