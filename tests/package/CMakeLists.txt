if(NOT (TRESTLE_INSTALL AND TRESTLE_BUILD_COMMAND AND TRESTLE_WITH_SQLITE))
  return()
endif()
find_package(Python3 REQUIRED)

foreach(name package shared_library)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  # Each runs a parallel build.
  set_tests_properties(${name} PROPERTIES LABELS package TIMEOUT 1200 RESOURCE_LOCK compiler ENVIRONMENT
    "TRESTLE_BUILD_DIR=${PROJECT_BINARY_DIR};TRESTLE_VERSION=${PROJECT_VERSION}")
endforeach()
