cmake_minimum_required(VERSION 3.21)
project(faultline VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Monte Carlo reliability of GPU clusters that train large language models")

option(FAULTLINE_TESTS "Build the tests and the benchmark, if Catch2 is found" ON)
option(FAULTLINE_WERROR "Treat warnings as errors" OFF)
set(FAULTLINE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/dependencies.cmake)
include(cmake/flags.cmake)

add_subdirectory(src)

if(FAULTLINE_TESTS)
  find_package(Catch2 QUIET)
  if(Catch2_FOUND)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
  else()
    message(STATUS "Catch2 was not found, so the tests and the benchmark are left out")
  endif()
endif()
