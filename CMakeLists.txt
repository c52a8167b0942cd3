cmake_minimum_required(VERSION 4.4)
project(trestle LANGUAGES CXX
  DESCRIPTION "Typed records, queues and conditions on the database you already have")
# Given to project(), it would become the version of a parent project that has none.
set(PROJECT_VERSION 0.1.0)

option(TRESTLE_WITH_SQLITE "Build the embedded backend (sqlite:)" ON)
option(TRESTLE_WITH_MYSQL "Build the MySQL and MariaDB backend (mysql://)" ON)
option(TRESTLE_WITH_DYNAMODB "Build the DynamoDB backend (dynamodb://)" ON)
option(TRESTLE_BUILD_COMMAND "Build the trestle command" ${PROJECT_IS_TOP_LEVEL})
option(TRESTLE_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(TRESTLE_BUILD_TESTS "Build the tests" OFF)
option(TRESTLE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TRESTLE_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(TRESTLE_UNITE_FOLDERS "Compile each folder as one unit, which is much faster" ON)
option(TRESTLE_WARNINGS_AS_ERRORS "Fail the build on any compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wnon-virtual-dtor
  $<$<BOOL:${TRESTLE_WARNINGS_AS_ERRORS}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()

find_package(PkgConfig REQUIRED)
include(cmake/unity_build.cmake)
include(cmake/layers.cmake)
add_subdirectory(src)

if(TRESTLE_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
if(TRESTLE_INSTALL)
  include(cmake/install.cmake)
endif()
if(TRESTLE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TRESTLE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(TRESTLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
