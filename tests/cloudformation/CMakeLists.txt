add_executable(print_template print_template.cpp)
target_include_directories(print_template PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(print_template PRIVATE trestle)

foreach(tool cfn_lint cdk)
  add_test(NAME ${tool} COMMAND bash tests/cloudformation/check.sh ${tool} $<TARGET_FILE:print_template>
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${tool} PROPERTIES LABELS cloudformation TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()
