# The commands, and the two front ends that run them: the program, and the module for Python.

function(faultline_front_target target)
  faultline_show_folder(${target} PRIVATE src cli)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  faultline_optimise(-O1 ${target}) # a run spends next to no time here
endfunction()

file(GLOB command_sources CONFIGURE_DEPENDS *.cpp)
add_library(faultline_commands STATIC ${command_sources})
target_link_libraries(faultline_commands PUBLIC faultline::planning
                      PRIVATE faultline::diagnosis Boost::program_options nlohmann_json::nlohmann_json)
faultline_front_target(faultline_commands)

file(GLOB program_sources CONFIGURE_DEPENDS program/*.cpp)
add_executable(faultline_cli)
if(MPI_FOUND)
  list(FILTER program_sources EXCLUDE REGEX "without_mpi.cpp$")
  target_link_libraries(faultline_cli PRIVATE faultline::mpi)
else()
  faultline_show_folder(faultline_cli PRIVATE include faultline/mpi)
endif()
target_sources(faultline_cli PRIVATE ${program_sources})
target_link_libraries(faultline_cli PRIVATE faultline_commands)
set_target_properties(faultline_cli PROPERTIES OUTPUT_NAME faultline)
faultline_front_target(faultline_cli)
faultline_reuse_headers(faultline_commands faultline_cli)

if(Python_FOUND AND pybind11_FOUND)
  file(GLOB module_sources CONFIGURE_DEPENDS python/*.cpp)
  Python_add_library(faultline_python MODULE WITH_SOABI ${module_sources})
  target_link_libraries(faultline_python PRIVATE faultline_commands pybind11::headers Threads::Threads)
  # Only the entry point is exported, so that nothing clashes with other modules' symbols.
  target_link_options(faultline_python PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(faultline_python PROPERTIES OUTPUT_NAME _faultline CXX_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${python_folder}")
  faultline_front_target(faultline_python)
endif()
