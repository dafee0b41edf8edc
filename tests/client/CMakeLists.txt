runnel_test(client THREADED
  SOURCES async_test.cpp faults_test.cpp outside_test.cpp pool_test.cpp replies_test.cpp
          secrets_test.cpp
  LIBRARIES runnel::client runnel::sim)
