trestle_add_test(shop)
add_dependencies(shop_test shop)
target_include_directories(shop_test PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(shop_test PRIVATE TRESTLE_SHOP_PROGRAM="$<TARGET_FILE:shop>")
