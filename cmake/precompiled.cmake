# The headers that nearly every unit includes are compiled once, which saves a tenth of a build.
# Only GCC is used for this, as it can share them between levels of optimisation.
# With them, GCC 12 gives false warnings inside std::string. A build that fails on warnings goes
# without them and keeps every warning. Other builds turn those two off.
if(NOT FAULTLINE_WERROR AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(faultline_precompiled OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
  target_link_libraries(faultline_precompiled PRIVATE fmt::fmt)
  target_precompile_headers(faultline_precompiled PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <map>
    <memory> <numeric> <optional> <set> <span> <sstream> <string> <unordered_map> <variant> <vector>
    <fmt/format.h> <fmt/ranges.h>)
endif()

function(faultline_reuse_headers)
  if(NOT TARGET faultline_precompiled)
    return()
  endif()
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM faultline_precompiled)
    # The flags must match, and a program would have -fPIE.
    target_link_libraries(${target} PRIVATE fmt::fmt)
    target_compile_options(${target} PRIVATE -fPIC -Wno-array-bounds -Wno-stringop-overflow)
  endforeach()
endfunction()
