trestle_add_test(lifetimes)
