trestle_add_test(idle)
