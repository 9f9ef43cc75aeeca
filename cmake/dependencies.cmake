set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
find_package(TBB REQUIRED)
find_package(HDF5 1.10.2 REQUIRED COMPONENTS C HL)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

# pcg-cpp is three headers and has no CMake package.
find_path(PCG_INCLUDE_DIR pcg_random.hpp PATH_SUFFIXES pcg-cpp pcg REQUIRED)
add_library(pcg::pcg INTERFACE IMPORTED)
target_include_directories(pcg::pcg INTERFACE "${PCG_INCLUDE_DIR}")
