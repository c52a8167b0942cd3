# A shared library exports what the public headers declare, and nothing else.
#
# Its sources are compiled with hidden visibility, and include each public header through a
# generated wrapper that restores default visibility. The headers therefore need no export macro.

if(BUILD_SHARED_LIBS)
  block()
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
      ${PROJECT_SOURCE_DIR}/include/*.hpp)
    foreach(header IN LISTS headers)
      file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/exported/${header} CONTENT [[
#include "@PROJECT_SOURCE_DIR@/cmake/opaque_types.hpp"
#pragma GCC visibility push(default)
#include "@PROJECT_SOURCE_DIR@/include/@header@"
#pragma GCC visibility pop
]])
    endforeach()
  endblock()
endif()

function(trestle_hide_private_symbols target)
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} BEFORE PRIVATE ${PROJECT_BINARY_DIR}/exported)
endfunction()

# Call it after the last layer is added. It defines trestle::internal, a static library with every
# symbol, for the programs that include headers from src/: the command, tests and benchmarks.
function(trestle_configure_exports)
  if(NOT BUILD_SHARED_LIBS)
    add_library(trestle::internal ALIAS trestle)
    return()
  endif()
  set(version_script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  target_link_options(trestle PRIVATE LINKER:--version-script=${version_script})
  set_property(TARGET trestle APPEND PROPERTY LINK_DEPENDS ${version_script})

  get_target_property(layer_objects trestle SOURCES)
  list(FILTER layer_objects INCLUDE REGEX TARGET_OBJECTS)
  get_target_property(libraries trestle LINK_LIBRARIES)
  add_library(trestle_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:trestle> ${layer_objects})
  add_library(trestle::internal ALIAS trestle_internal)
  set_target_properties(trestle_internal PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(trestle_internal INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(trestle_internal PRIVATE ${libraries})
endfunction()
