find_package(rapidcheck REQUIRED)
trestle_add_test(record_layer rapidcheck)
# RapidCheck's headers use std::aligned_storage, which C++23 deprecates.
target_compile_options(record_layer_test PRIVATE -Wno-deprecated-declarations)
