include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The Python commands find the package relative to themselves, here as in an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${python_folder}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/analysis/faultline"
     "${PROJECT_BINARY_DIR}/${python_folder}/faultline" SYMBOLIC)
foreach(command IN ITEMS faultline-fit faultline-report)
  configure_file(analysis/${command}.sh bin/${command} COPYONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/bin/${command}" TYPE BIN)
endforeach()

# The library cannot be asked for by name: to Ninja, "faultline" is the program.
add_custom_target(installable)
add_dependencies(installable faultline_cli faultline)

install(TARGETS faultline_cli)
install(DIRECTORY analysis/faultline DESTINATION ${python_folder} PATTERN __pycache__ EXCLUDE)
if(TARGET faultline_python)
  add_dependencies(installable faultline_python)
  install(TARGETS faultline_python DESTINATION ${python_folder})
endif()
install(DIRECTORY inputs jobscripts DESTINATION "${CMAKE_INSTALL_DATADIR}/faultline"
        USE_SOURCE_PERMISSIONS PATTERN *.h5* EXCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# faultline.hpp and what it includes. The other headers are not for users.
file(GLOB scenario_headers RELATIVE "${PROJECT_SOURCE_DIR}/include/faultline"
     "${PROJECT_SOURCE_DIR}/include/faultline/scenario/*.hpp")
foreach(header IN ITEMS faultline.hpp core/date.hpp core/duration.hpp core/input_error.hpp
                        core/version.hpp measures/summary.hpp stats/estimate.hpp topology/spec.hpp
                        workload/spec.hpp ${scenario_headers})
  get_filename_component(folder "faultline/${header}" DIRECTORY)
  install(FILES include/faultline/${header} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/${folder}")
endforeach()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/faultline")
install(TARGETS faultline EXPORT faultline INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT faultline FILE faultline-config.cmake NAMESPACE faultline::
        DESTINATION "${package_folder}")
write_basic_package_version_file(faultline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/faultline-config-version.cmake" DESTINATION "${package_folder}")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Faultline maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "python3, python3-bs4, python3-clustershell, python3-h5netcdf, python3-h5py, \
python3-jinja2, python3-matplotlib, python3-pandas, python3-scipy, python3-tomlkit, python3-xarray")
if(MPI_FOUND)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", mpich")
endif()
if(TARGET faultline_python) # it loads only into the Python that it was built for
  math(EXPR next_minor "${Python_VERSION_MINOR} + 1")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
         ", python3 (>= 3.${Python_VERSION_MINOR}~), python3 (<< 3.${next_minor})")
endif()
include(CPack)
