trestle_add_test(mysql PkgConfig::mariadb)
