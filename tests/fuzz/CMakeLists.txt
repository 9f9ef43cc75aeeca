add_library(faultline_fuzz STATIC mutate.cpp scenario_targets.cpp stored_targets.cpp
                                  telemetry_targets.cpp job_trace_targets.cpp)
target_link_libraries(faultline_fuzz PUBLIC faultline_test_support faultline::planning
                                            faultline::diagnosis
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json)

if(FAULTLINE_SANITIZE MATCHES "fuzzer")
  add_executable(faultline-fuzz libfuzzer.cpp)
  target_link_options(faultline-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(faultline-fuzz OBJECT EXCLUDE_FROM_ALL libfuzzer.cpp) # for the linter
endif()
target_link_libraries(faultline-fuzz PRIVATE faultline_fuzz)
