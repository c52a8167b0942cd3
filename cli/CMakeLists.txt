find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(trestle_command ${sources})
set_target_properties(trestle_command PROPERTIES OUTPUT_NAME trestle)
target_include_directories(trestle_command
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(trestle_command
  PRIVATE trestle::internal CLI11::CLI11 fmt::fmt OpenSSL::Crypto PkgConfig::microhttpd ZLIB::ZLIB)
target_compile_definitions(trestle_command PRIVATE ZLIB_CONST)
set_property(SOURCE arguments/parser.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE arguments/parser.cpp
  PROPERTY COMPILE_DEFINITIONS TRESTLE_VERSION="${PROJECT_VERSION}")
if(TRESTLE_WITH_MYSQL)
  set_property(SOURCE adopt/java_queue.cpp PROPERTY COMPILE_DEFINITIONS TRESTLE_WITH_MYSQL)
endif()
trestle_enable_unity_build(trestle_command BY_DIRECTORY)
