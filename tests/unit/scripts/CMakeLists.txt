find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME scripts
  COMMAND Python3::Interpreter -B -m unittest discover --start-directory ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(scripts PROPERTIES LABELS scripts)
