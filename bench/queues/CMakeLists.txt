trestle_add_benchmark(queues main.cpp)

if(TRESTLE_WITH_MYSQL)
  find_package(Threads REQUIRED)
  add_executable(bench_classic_queue classic.cpp)
  target_include_directories(bench_classic_queue PRIVATE ${PROJECT_SOURCE_DIR}/bench)
  target_link_libraries(bench_classic_queue PRIVATE fmt::fmt PkgConfig::mariadb Threads::Threads)
endif()
