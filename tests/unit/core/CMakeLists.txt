find_package(rapidcheck REQUIRED)
trestle_add_test(core rapidcheck)
# RapidCheck's templates use std::aligned_storage, which C++23 deprecates.
target_compile_options(core_test PRIVATE -Wno-deprecated-declarations)
