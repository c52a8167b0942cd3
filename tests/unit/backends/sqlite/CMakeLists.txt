find_package(SQLite3 REQUIRED)
trestle_add_test(sqlite SQLite3::SQLite3)
