include("${PROJECT_SOURCE_DIR}/cmake/layers.cmake")

# One library for each folder. It sees only those that it links, which must come before it here.
faultline_library(core PRIVATE ICU::uc ZLIB::ZLIB nlohmann_json::nlohmann_json)
faultline_library(random PUBLIC faultline::core pcg::pcg PRIVATE hwy::hwy)
faultline_library(workload PUBLIC faultline::core PRIVATE nlohmann_json::nlohmann_json)
faultline_library(topology PUBLIC faultline::core PRIVATE faultline::random)
faultline_library(scenario PUBLIC faultline::workload faultline::topology
                  PRIVATE faultline::random tomlplusplus::tomlplusplus)
faultline_library(fabric PUBLIC faultline::random faultline::scenario)
faultline_library(engine PUBLIC faultline::fabric)
faultline_library(learning PUBLIC faultline::engine)
faultline_library(stats PUBLIC faultline::core PRIVATE Boost::headers)
faultline_library(diagnosis PUBLIC faultline::random faultline::stats
                  PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
faultline_library(measures PUBLIC faultline::engine faultline::stats
                  PRIVATE nlohmann_json::nlohmann_json)
faultline_library(parallel PUBLIC faultline::stats PRIVATE TBB::tbb)
if(MPI_FOUND)
  faultline_library(mpi PUBLIC faultline::parallel PRIVATE MPI::MPI_C)
  target_compile_definitions(faultline_mpi PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
endif()
faultline_library(store PUBLIC faultline::measures PRIVATE hdf5::hdf5 hdf5::hdf5_hl Boost::headers)
faultline_library(runner PUBLIC faultline::parallel faultline::store faultline::learning)
faultline_library(planning PUBLIC faultline::runner PRIVATE nlohmann_json::nlohmann_json
                  INTERNALS scenario)

# The engine's parts are compiled as one, so that they are inlined into one another. The files that
# hold the loops stay apart, or each loop would swallow all of them; but not for the linter.
set_target_properties(faultline_engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE STREQUAL "0")
  set_source_files_properties(engine/simulator.cpp engine/trace.cpp engine/rare/tilted_simulator.cpp
                              engine/sla/billed_single_job.cpp
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# Loads that are joined into a vector must wait for the separate stores before them.
target_compile_options(faultline_engine PRIVATE -fno-tree-slp-vectorize)

# Highway includes this file again for each instruction set.
set_source_files_properties(random/batch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(faultline_core PRIVATE FAULTLINE_VERSION="${PROJECT_VERSION}")

add_subdirectory(cli)

# A run spends next to no time in the first group, and the second is no faster with -O3.
faultline_optimise(-O1 faultline_scenario faultline_store faultline_planning)
faultline_optimise(-O2 faultline_workload faultline_diagnosis)

# The library for users. It is shared, so that they need none of our dependencies to build.
add_library(faultline SHARED faultline.cpp $<TARGET_OBJECTS:faultline_core>
                             $<TARGET_OBJECTS:faultline_scenario>)
add_library(faultline::faultline ALIAS faultline)
target_compile_features(faultline PUBLIC cxx_std_20)
target_include_directories(faultline PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(faultline PRIVATE faultline::runner)
set_target_properties(faultline PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
