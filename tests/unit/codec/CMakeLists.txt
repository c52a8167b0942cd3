trestle_add_test(wire)
