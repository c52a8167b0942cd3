find_package(fmt REQUIRED)
find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
trestle_enable_unity_build(test_support)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC trestle::internal fmt::fmt GTest::gmock GTest::gtest)

# Builds the current directory's *.cpp into one GoogleTest program, which ctest runs as `name`.
function(trestle_add_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  trestle_enable_unity_build(${name}_test)
  target_link_libraries(${name}_test PRIVATE test_support GTest::gtest_main ${ARGN})
  target_compile_definitions(${name}_test PRIVATE TRESTLE_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS ${name} ENVIRONMENT
    "AWS_EC2_METADATA_DISABLED=true")
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/package/consumers/")
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
