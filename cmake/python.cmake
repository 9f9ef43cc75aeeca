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
