cmake_minimum_required(VERSION 4.4)
project(shop LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(trestle GIT_REPOSITORY ${trestle_url} GIT_TAG ${trestle_tag})
set(TRESTLE_WITH_MYSQL OFF)  # Leave out what you do not use.
set(TRESTLE_WITH_DYNAMODB OFF)
FetchContent_MakeAvailable(trestle)

add_executable(shop main.cpp)
target_link_libraries(shop PRIVATE trestle::trestle)
