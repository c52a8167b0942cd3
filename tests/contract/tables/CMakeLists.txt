trestle_add_test(tables)
