trestle_add_test(runtime)
