find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME examples COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py)
set_tests_properties(examples PROPERTIES LABELS examples TIMEOUT 600 ENVIRONMENT
  "TRESTLE_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};AWS_EC2_METADATA_DISABLED=true")
