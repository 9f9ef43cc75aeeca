cmake_minimum_required(VERSION 3.21)
project(spares LANGUAGES CXX)

find_package(faultline 0.1 REQUIRED)
add_executable(spares spares.cpp)
target_link_libraries(spares PRIVATE faultline::faultline)
