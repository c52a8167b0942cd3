# Installs the headers, the library, the command, a CMake package and a pkg-config file.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

get_target_property(library_type trestle TYPE)
set(generated ${PROJECT_BINARY_DIR}/package)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/trestle)

install(TARGETS trestle EXPORT trestle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/trestle TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/trestle RENAME copyright)

if(TRESTLE_BUILD_COMMAND)
  install(TARGETS trestle_command)
endif()

install(EXPORT trestle NAMESPACE trestle:: FILE trestle-targets.cmake DESTINATION ${config_dir})
configure_file(${CMAKE_CURRENT_LIST_DIR}/trestle-config.cmake.in
  ${generated}/trestle-config.cmake @ONLY)
write_basic_package_version_file(${generated}/trestle-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/trestle-config.cmake ${generated}/trestle-config-version.cmake
  DESTINATION ${config_dir})

# What a program needs to link the static library: as pkg-config modules, and as Debian packages.
set(modules fmt simdjson libcrypto libxxhash libmurmurhash)
set(packages libfmt-dev libsimdjson-dev libssl-dev libxxhash-dev libmurmurhash-dev pkg-config)
if(TRESTLE_WITH_SQLITE)
  list(APPEND modules sqlite3)
  list(APPEND packages libsqlite3-dev)
endif()
if(TRESTLE_WITH_MYSQL)
  list(APPEND modules libmariadb libssl)
  list(APPEND packages libmariadb-dev)
endif()
if(TRESTLE_WITH_DYNAMODB)
  list(APPEND modules libcurl libdeflate)
  list(APPEND packages "libcurl4-openssl-dev | libcurl-dev" libdeflate-dev)
endif()

list(JOIN modules " " modules)
if(library_type STREQUAL STATIC_LIBRARY)
  set(requirements "Requires: ${modules}")
  list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
endif()
# Relative to the file itself, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH to_headers
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/trestle.pc.in ${generated}/trestle.pc @ONLY)
install(FILES ${generated}/trestle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
  set(CPACK_PACKAGE_CONTACT "The trestle authors" CACHE STRING "The maintainer of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION
    "A C++23 library, and a command, for SQLite, MySQL, MariaDB and DynamoDB.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
