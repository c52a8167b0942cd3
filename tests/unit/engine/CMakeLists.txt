trestle_add_test(engine)
