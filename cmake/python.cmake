# Sets the cache variable `result` to a Python that can import `modules`. Debian's packages need
# Debian's own interpreter, which may not be the first on PATH.
function(faultline_find_python result modules)
  if(${result})
    return()
  endif()
  foreach(candidate IN ITEMS python3 /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import sys, ${modules}; print(sys.executable, end='')"
                    RESULT_VARIABLE status OUTPUT_VARIABLE interpreter ERROR_QUIET)
    if(status EQUAL 0)
      set(${result} "${interpreter}" CACHE FILEPATH "A Python with ${modules}" FORCE)
      return()
    endif()
  endforeach()
endfunction()

# Where the package and the engine's module go. Under /usr it is also where Debian's Python looks.
set(python_folder lib/python3/dist-packages)

# Python cannot load a module that needs a sanitizer's runtime.
if(FAULTLINE_BINDINGS AND NOT FAULTLINE_SANITIZE)
  faultline_find_python(Python_EXECUTABLE "h5netcdf, h5py, pandas, xarray")
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  set(PYBIND11_NOPYTHON ON) # we take only its headers
  find_package(pybind11 2.10 CONFIG QUIET)
  if(NOT Python_FOUND OR NOT pybind11_FOUND)
    set(severity WARNING)
    if(FAULTLINE_BINDINGS STREQUAL "REQUIRED")
      set(severity FATAL_ERROR)
    endif()
    message(${severity} "To run scenarios, Python needs a module that cannot be built here. Install "
                        "pybind11 2.10 and the headers of Python 3.10, or later releases. In Debian "
                        "they are pybind11-dev and python3-dev.")
  endif()
endif()
