# Makes dependencies between folders point one way. No target has include/ or src/ on its include
# path. It has links to its own folder and to the headers of the libraries that it links, so any
# other #include does not compile. .ci/lint knows the name of this folder.
set(FAULTLINE_LAYERS "${PROJECT_BINARY_DIR}/layers")

# Lets `target` include the headers of the source tree's `root`/`folder` as "`folder`/...".
function(faultline_show_folder target scope root folder)
  cmake_path(GET folder FILENAME name)
  set(view "${FAULTLINE_LAYERS}/${name}/${root}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${view}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${root}/${folder}" "${view}/${folder}" SYMBOLIC)
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${view}>")
endfunction()

# The library of src/`name` and include/faultline/`name`. PUBLIC and PRIVATE name what it links.
# INTERNALS names folders below it whose own headers, in src/, it includes too.
function(faultline_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE;INTERNALS")
  foreach(below IN LISTS arg_PUBLIC arg_PRIVATE arg_INTERNALS)
    string(REGEX REPLACE "^([a-z_]+)$" "faultline::\\1" below "${below}")
    # CMake itself allows cycles among static libraries.
    if(below MATCHES "^faultline::" AND NOT TARGET ${below})
      message(FATAL_ERROR "${name} may not use ${below}, which is not declared before it")
    endif()
  endforeach()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_library(faultline_${name} STATIC ${sources})
  add_library(faultline::${name} ALIAS faultline_${name})
  # As one unit, the library instantiates the templates of its dependencies only once.
  set_target_properties(faultline_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  faultline_show_folder(faultline_${name} PUBLIC include faultline/${name})
  foreach(folder IN LISTS name arg_INTERNALS)
    faultline_show_folder(faultline_${name} PRIVATE src ${folder})
  endforeach()
  target_link_libraries(faultline_${name} PUBLIC ${arg_PUBLIC} PRIVATE fmt::fmt ${arg_PRIVATE})
  faultline_reuse_headers(faultline_${name})
endfunction()
