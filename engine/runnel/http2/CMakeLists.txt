target_sources(runnel_client PRIVATE connection.cpp pool.cpp resolver.cpp route.cpp session.cpp tls.cpp)
