if(TRESTLE_BUILD_COMMAND AND TRESTLE_WITH_SQLITE)
  add_test(NAME serve COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:trestle_command>)
  set_tests_properties(serve PROPERTIES LABELS serve TIMEOUT 600)
endif()
