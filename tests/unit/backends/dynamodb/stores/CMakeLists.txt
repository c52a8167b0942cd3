if(TRESTLE_WITH_DYNAMODB)
  trestle_add_test(dynamodb_stores)
endif()
