runnel_test(schema
  SOURCES compiler_test.cpp lowering_test.cpp property_test.cpp validator_test.cpp
  LIBRARIES runnel::core)
