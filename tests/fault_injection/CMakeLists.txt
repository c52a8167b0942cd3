pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_package(OpenSSL REQUIRED COMPONENTS SSL)
find_package(SQLite3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(torture ${sources})
trestle_enable_unity_build(torture)
target_sources(torture PRIVATE ../unit/backends/dynamodb/transport/mock_server.cpp)
target_include_directories(torture PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(torture PRIVATE test_support PkgConfig::httplib PkgConfig::mariadb OpenSSL::SSL
  SQLite3::SQLite3)

add_test(NAME torture COMMAND torture --seed 1)
set_tests_properties(torture PROPERTIES LABELS torture TIMEOUT 900 ENVIRONMENT
  "AWS_EC2_METADATA_DISABLED=true")
