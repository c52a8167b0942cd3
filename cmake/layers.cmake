# A layer is a directory of src/, built as an object library that becomes part of `trestle`.

# trestle_add_layer(DIRECTORY [USES directory...] [LIBRARIES target...])
#
# The files below DIRECTORY may include headers of the layers that it USES, directly or through
# other layers. scripts/check_layers.py checks that against layers.txt in the build directory.
function(trestle_add_layer directory)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  string(REPLACE "/" "_" target "trestle_${directory}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  if(sources)
    add_library(${target} OBJECT ${sources})
    trestle_configure_objects(${target})
    target_link_libraries(${target} PRIVATE ${layer_LIBRARIES})
    target_link_libraries(trestle PRIVATE ${layer_LIBRARIES})
    target_sources(trestle PRIVATE $<TARGET_OBJECTS:${target}>)
  else()
    add_library(${target} INTERFACE)
  endif()
  foreach(used IN LISTS layer_USES)
    string(REPLACE "/" "_" used_target "trestle_${used}")
    target_link_libraries(${target} INTERFACE ${used_target})
  endforeach()
  list(JOIN layer_USES " " used_directories)
  set_property(GLOBAL APPEND_STRING PROPERTY trestle_layers "${directory} ${used_directories}\n")
endfunction()

# The settings that all of the library's translation units share.
function(trestle_configure_objects target)
  target_include_directories(${target}
    PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads)
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    trestle_hide_private_symbols(${target})
  endif()
  trestle_enable_unity_build(${target})
endfunction()
