cmake_minimum_required(VERSION 4.4)
project(shop LANGUAGES CXX)

find_package(trestle 0.2 REQUIRED)

add_executable(shop main.cpp)
target_link_libraries(shop PRIVATE trestle::trestle)
