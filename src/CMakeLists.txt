# cmake/ names these dependencies again, for the users of an installed library.
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
pkg_check_modules(trestle_xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(trestle_murmurhash REQUIRED IMPORTED_TARGET libmurmurhash)

add_library(trestle backends/open.cpp)
add_library(trestle::trestle ALIAS trestle)
# Before 1.0, each minor version may change the interface.
string(REGEX MATCH "^0\\.[0-9]+|^[0-9]+" interface_version ${PROJECT_VERSION})
set_target_properties(trestle PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${interface_version})
target_compile_features(trestle PUBLIC cxx_std_23)
target_include_directories(trestle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(trestle PUBLIC Threads::Threads PRIVATE OpenSSL::Crypto)
trestle_configure_objects(trestle)

trestle_add_layer(core)
trestle_add_layer(ports USES core)
trestle_add_layer(runtime USES ports)
trestle_add_layer(json USES core LIBRARIES simdjson::simdjson OpenSSL::Crypto)
trestle_add_layer(codec USES json LIBRARIES simdjson::simdjson)
trestle_add_layer(protocol USES json runtime)
trestle_add_layer(records USES codec protocol
  LIBRARIES PkgConfig::trestle_xxhash PkgConfig::trestle_murmurhash)
trestle_add_layer(queues USES runtime)
trestle_add_layer(coordination USES runtime)

if(TRESTLE_WITH_SQLITE OR TRESTLE_WITH_MYSQL)
  trestle_add_layer(engine USES protocol LIBRARIES OpenSSL::Crypto PkgConfig::trestle_xxhash)
  trestle_add_layer(sql USES engine LIBRARIES PkgConfig::trestle_xxhash)
endif()

if(TRESTLE_WITH_SQLITE)
  find_package(SQLite3 3.37 REQUIRED)
  trestle_add_layer(backends/sqlite USES sql LIBRARIES SQLite3::SQLite3 PkgConfig::trestle_xxhash)
  target_compile_definitions(trestle PRIVATE TRESTLE_WITH_SQLITE)
endif()

if(TRESTLE_WITH_MYSQL)
  pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET GLOBAL libmariadb)
  find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)
  trestle_add_layer(backends/mysql USES sql
    LIBRARIES PkgConfig::mariadb OpenSSL::SSL)
  target_compile_definitions(trestle PRIVATE TRESTLE_WITH_MYSQL)
endif()

if(TRESTLE_WITH_DYNAMODB)
  find_package(CURL 7.87 REQUIRED)
  pkg_check_modules(trestle_deflate REQUIRED IMPORTED_TARGET libdeflate)
  trestle_add_layer(backends/dynamodb USES protocol
    LIBRARIES CURL::libcurl OpenSSL::Crypto PkgConfig::trestle_deflate)
  target_compile_definitions(trestle PRIVATE TRESTLE_WITH_DYNAMODB)
endif()

trestle_configure_exports()

get_property(layers GLOBAL PROPERTY trestle_layers)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers.txt CONTENT "${layers}")
