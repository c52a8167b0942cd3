find_package(SQLite3 REQUIRED)
trestle_add_test(sql_stores SQLite3::SQLite3)
