find_package(SQLite3 REQUIRED)
trestle_add_test(queues SQLite3::SQLite3 PkgConfig::mariadb)
# See clocks_test.cpp. This is std::chrono::system_clock::now in libstdc++.
target_link_options(queues_test PRIVATE LINKER:--wrap=_ZNSt6chrono3_V212system_clock3nowEv)
