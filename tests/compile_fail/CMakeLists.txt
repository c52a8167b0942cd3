find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME compile_fail COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py
  ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
set_tests_properties(compile_fail PROPERTIES LABELS compile_fail)
