trestle_add_test(docs)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME docs_pages COMMAND Python3::Interpreter -B -m unittest test_pages
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(docs_pages PROPERTIES LABELS docs)

if(TRESTLE_BUILD_COMMAND AND TRESTLE_BUILD_EXAMPLES)
  add_test(NAME docs_commands COMMAND Python3::Interpreter -B -m unittest test_commands
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(docs_commands PROPERTIES LABELS docs TIMEOUT 600
    ENVIRONMENT "TRESTLE_COMMAND=$<TARGET_FILE:trestle_command>")
endif()
