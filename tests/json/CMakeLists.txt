find_package(hwy REQUIRED)
runnel_test(json SOURCES assembler_test.cpp simd_test.cpp LIBRARIES runnel::core hwy::hwy)
target_compile_definitions(json_tests PRIVATE HWY_WANT_AVX3_DL)
