# Compiles a target as one translation unit. Most of a file's compile and lint time goes to headers
# that it shares with the other files, and calls between them can then be inlined. Names in unnamed
# namespaces must therefore be unique within the target.
#
# With BY_DIRECTORY, each of the target's top-level directories is a translation unit instead.
function(trestle_enable_unity_build target)
  if(NOT TRESTLE_UNITY_BUILD)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 unity "BY_DIRECTORY" "" "")
  get_target_property(sources ${target} SOURCES)
  get_target_property(root ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    set(group all)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${root})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${root} OUTPUT_VARIABLE relative)
    if(unity_BY_DIRECTORY AND relative MATCHES "^([a-z_]+)/")
      set(group ${CMAKE_MATCH_1})
    endif()
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # Relative includes let a compiler cache serve other checkouts.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  # GCC would take each included .cpp file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
