trestle_add_test(sessions)
