if(NOT TRESTLE_WITH_DYNAMODB)
  return()
endif()

# No distribution packages the AWS SDK for C++, so it comes from conda-forge. That happens while
# configuring, since clang-tidy needs its headers before anything is built.
set(sdk_version 1.11.833)
if("$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(sdk "$ENV{HOME}/.cache/trestle/aws-sdk-cpp-${sdk_version}")
else()
  set(sdk "$ENV{XDG_CACHE_HOME}/trestle/aws-sdk-cpp-${sdk_version}")
endif()

find_program(micromamba micromamba NO_CACHE)
if(micromamba)
  file(LOCK ${sdk}.lock GUARD FILE)
  if(NOT EXISTS ${sdk}/installed)
    message(NOTICE "Downloading the AWS SDK for C++ into ${sdk}")
    file(REMOVE_RECURSE ${sdk})
    execute_process(
      COMMAND ${micromamba} create --yes --quiet --prefix ${sdk} --override-channels -c conda-forge
        aws-sdk-cpp=${sdk_version}
      RESULT_VARIABLE status)
    if(status EQUAL 0)
      file(TOUCH ${sdk}/installed)
    endif()
  endif()
endif()

# It does not link trestle: the SDK brings its own libcurl, OpenSSL and C++ runtime.
add_executable(aws_sdk_test aws_sdk_test.cpp)
target_include_directories(aws_sdk_test PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(aws_sdk_test PRIVATE GTest::gtest_main)

if(EXISTS ${sdk}/installed)
  target_compile_definitions(aws_sdk_test PRIVATE TRESTLE_HAS_AWS_SDK)
  target_include_directories(aws_sdk_test SYSTEM PRIVATE ${sdk}/include)
  target_link_libraries(aws_sdk_test PRIVATE ${sdk}/lib/libaws-cpp-sdk-core.so)
  target_link_options(aws_sdk_test PRIVATE LINKER:--allow-shlib-undefined)
  add_test(NAME aws_sdk COMMAND aws_sdk_test --gtest_brief=1)
elseif(micromamba)
  add_test(NAME aws_sdk COMMAND sh -c "echo 'The AWS SDK for C++ could not be installed'; exit 1")
else()
  add_test(NAME aws_sdk COMMAND sh -c
    "echo 'trestle/aws_sdk.hpp is not tested without micromamba'; [ \"$CI\" = true ] || exit 77; exit 1")
endif()
set_tests_properties(aws_sdk PROPERTIES LABELS aws_sdk TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT
  "AWS_EC2_METADATA_DISABLED=true")
