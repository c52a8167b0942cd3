if(NOT TRESTLE_BUILD_COMMAND)
  return()
endif()
find_package(Python3 REQUIRED)

add_test(NAME command
  COMMAND Python3::Interpreter -B -m unittest discover --start-directory ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command PROPERTIES LABELS command TIMEOUT 600 ENVIRONMENT
  "TRESTLE_COMMAND=$<TARGET_FILE:trestle_command>;AWS_EC2_METADATA_DISABLED=true")
