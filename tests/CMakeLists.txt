# The reference simulator is timed by the benchmark, so it is optimised like the engine.
file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cpp)
add_library(faultline_reference STATIC ${reference_sources})
target_include_directories(faultline_reference PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(faultline_reference PUBLIC faultline::fabric Boost::headers)

add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>) # builds in half the time

add_library(faultline_test_support STATIC support/random_scenario.cpp support/random_mechanisms.cpp
                                          support/random_shared.cpp)
target_include_directories(faultline_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}"
                                                         "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(faultline_test_support
                           PUBLIC FAULTLINE_INPUTS="${PROJECT_SOURCE_DIR}/inputs")
target_link_libraries(faultline_test_support PUBLIC faultline::runner fmt::fmt)
add_subdirectory(fuzz)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(faultline-tests ${test_sources} support/sampled.cpp)
target_link_libraries(faultline-tests PRIVATE faultline_test_support faultline_fuzz
                                              faultline_reference faultline::mpi hwy::hwy
                                              Catch2::Catch2WithMain)
set_target_properties(faultline-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
faultline_reuse_headers(faultline_reference faultline_test_support faultline_fuzz faultline-tests)

set(other_tags "")
foreach(tag IN ITEMS core random workload scenario fabric engine stats diagnosis parallel team
                     closed-form start policies properties optimal reference
                     managed-reference store fuzz scheduling queue-forms shared-properties
                     shared-reference services)
  add_test(NAME ${tag} COMMAND faultline-tests "[${tag}]")
  # Catch2 2 reports success if the tag matches nothing.
  set_tests_properties(${tag} PROPERTIES FAIL_REGULAR_EXPRESSION "No tests ran")
  string(APPEND other_tags "~[${tag}]")
endforeach()
# This runs any case whose tag is not in the list above.
add_test(NAME other-tags COMMAND faultline-tests ${other_tags}
         $<$<VERSION_GREATER_EQUAL:${Catch2_VERSION},3>:--allow-running-no-tests> COMMAND_EXPAND_LISTS)
# Catch2 3 would shuffle the cases differently on each rank.
add_test(NAME team-3-ranks
         COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:faultline-tests>
                 --order decl "[team]")

# workload/calibrate.py fits the step model through this program.
add_executable(faultline-step-times workload/step_times.cpp)
target_include_directories(faultline-step-times PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(faultline-step-times PRIVATE faultline::scenario nlohmann_json::nlohmann_json)
set_target_properties(faultline-step-times PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_library(failing_io MODULE support/failing_io.cpp)
target_compile_options(failing_io PRIVATE -Wno-shadow) # libc has a struct and a function flock

# Built here so that the linter sees it. The install test builds it against an installation.
add_library(faultline_example OBJECT install/example/spares.cpp)
target_link_libraries(faultline_example PRIVATE faultline::faultline)

string(CONCAT modules "pytest, bs4, ClusterShell, h5netcdf, ipykernel, jinja2, matplotlib, "
                      "nbclient, nbformat, netCDF4, scipy, tomlkit, xarray")
faultline_find_python(FAULTLINE_TEST_PYTHON "${modules}")
if(FAULTLINE_TEST_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS */test_*.py)
  foreach(file IN LISTS python_tests)
    get_filename_component(name "${file}" NAME_WE)
    add_test(NAME ${name} COMMAND "${FAULTLINE_TEST_PYTHON}" -B -m pytest -q -p no:cacheprovider "${file}")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "FAULTLINE_BUILD=${PROJECT_BINARY_DIR};FAULTLINE_MPIEXEC=${MPIEXEC_EXECUTABLE}"
      SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ") # pytest reports success if all were skipped
  endforeach()
else()
  message(${lacking_test_tool} "The Python tests need ${modules}")
endif()

get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 900)

# The longest start first, so that none is left to run alone at the end.
set(cost 100)
foreach(name IN ITEMS test_crashes test_rare test_fit_statistics test_study_files reference
                      managed-reference test_resume test_fit_drift properties closed-form engine
                      test_fit_command optimal test_pip test_install test_slurm test_today)
  if(name IN_LIST all_tests)
    set_tests_properties(${name} PROPERTIES COST ${cost})
  endif()
  math(EXPR cost "${cost} - 1")
endforeach()
