trestle_add_benchmark(records main.cpp client.cpp stored.cpp shapes.cpp three_entities.cpp)
# `encode` has no socket, and so needs the seam below the public API.
target_include_directories(bench_records PRIVATE ${PROJECT_SOURCE_DIR}/src)
trestle_add_benchmark(first_get first_get.cpp)
