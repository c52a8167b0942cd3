# Rejects an unsupported compiler here, instead of with hundreds of errors during the build.
block()
  set(found "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  set(advice "Set CXX and use a new build directory; see \"Toolchain\" in docs/install.md.")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    try_compile(has_standard_library SOURCE_FROM_CONTENT version.cpp
      "#include <version>\nstatic_assert(_GLIBCXX_RELEASE >= 16);\nint main() {}\n" NO_CACHE)
    if(NOT has_standard_library)
      message(FATAL_ERROR "trestle requires GCC 16's libstdc++, which ${CMAKE_CXX_COMPILER} does "
        "not find. Add --gcc-install-dir=DIRECTORY to CXXFLAGS; see \"Toolchain\" in docs/install.md.")
    endif()
  elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "trestle requires GCC 16 or Clang 22, but ${found}. ${advice}")
  endif()
endblock()
