trestle_add_test(support)
