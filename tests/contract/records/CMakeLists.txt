trestle_add_test(records)
# See expiry_test.cpp. This is std::chrono::system_clock::now in libstdc++.
target_link_options(records_test PRIVATE LINKER:--wrap=_ZNSt6chrono3_V212system_clock3nowEv)
