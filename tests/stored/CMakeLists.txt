trestle_add_test(stored)
