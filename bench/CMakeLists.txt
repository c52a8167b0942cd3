find_package(fmt REQUIRED)

function(trestle_add_benchmark name)
  add_executable(bench_${name} ${ARGN})
  target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/bench)
  target_link_libraries(bench_${name} PRIVATE trestle::internal fmt::fmt)
  trestle_enable_unity_build(bench_${name})
endfunction()

add_subdirectory(queues)
add_subdirectory(records)
