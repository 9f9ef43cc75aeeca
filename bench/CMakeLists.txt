add_executable(faultline-bench-floor floor.cpp)
target_link_libraries(faultline-bench-floor PRIVATE pcg::pcg)
target_compile_options(faultline-bench-floor PRIVATE -O2 -fmath-errno) # as a bare build would be

add_executable(faultline-bench-reference reference.cpp)
target_link_libraries(faultline-bench-reference PRIVATE faultline_reference)

add_executable(faultline-bench-variates variates.cpp)
target_link_libraries(faultline-bench-variates PRIVATE faultline::random)

set_target_properties(faultline-bench-floor faultline-bench-reference faultline-bench-variates
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(faultline-bench-variates PRIVATE Boost::headers)
