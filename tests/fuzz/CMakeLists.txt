pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
trestle_add_test(fuzz PkgConfig::xxhash)

if(TRESTLE_BUILD_FUZZER)
  # The same code, with libFuzzer's main in place of GoogleTest's.
  add_executable(fuzzer $<TARGET_OBJECTS:fuzz_test>)
  target_link_libraries(fuzzer PRIVATE test_support PkgConfig::xxhash -fsanitize=fuzzer)
endif()
