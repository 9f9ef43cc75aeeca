function(faultline_bench name)
  add_executable(faultline-bench-${name} ${name}.cpp)
  target_link_libraries(faultline-bench-${name} PRIVATE ${ARGN})
  set_target_properties(faultline-bench-${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

faultline_bench(floor pcg::pcg)
faultline_bench(scheduler_floor pcg::pcg)
faultline_bench(reference faultline_reference)
faultline_bench(requests faultline_reference faultline_test_support)
faultline_bench(variates faultline::random Boost::headers)
faultline_bench(merge faultline::store)
faultline_bench(root faultline::mpi faultline::planning)
faultline_bench(diagnosis faultline::diagnosis)
faultline_bench(fabric faultline::fabric)

foreach(name IN ITEMS floor scheduler_floor)
  target_compile_options(faultline-bench-${name} PRIVATE -O2 -fmath-errno) # as a bare build would be
endforeach()
target_include_directories(faultline-bench-root PRIVATE "${PROJECT_SOURCE_DIR}/src")
