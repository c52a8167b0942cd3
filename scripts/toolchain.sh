# shellcheck shell=bash
# Checks of the compiler, CMake and Node.js. They are never installed here: a distribution's
# packages of them are often too old.

# require_version NAME MINIMUM PROGRAM VERSION ADVICE: fails unless VERSION, which PROGRAM
# reported, is at least MINIMUM. An empty VERSION means that PROGRAM is missing.
require_version() {
  local name=$1 minimum=$2 program=$3 version=$4 advice=$5 problem
  if [[ -z $version ]]; then
    problem="$program was not found"
  elif printf '%s\n' "$minimum" "$version" | sort --check=quiet --version-sort; then
    return 0
  else
    problem="$program is version $version"
  fi
  printf '%s\n' "dev: trestle requires $name $minimum or later, but $problem." "dev: $advice" \
    'dev: See "Toolchain" in docs/install.md.' >&2
  return 1
}

# Prints the first version number in the output of a command, or nothing if the command is missing.
get_version() { "$@" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1 || true; }

require_compiler() {
  local compiler
  read -ra compiler <<<"${CXX:-c++}"
  if [[ $("${compiler[@]}" --version 2>/dev/null) == *clang* ]]; then
    require_version Clang 22 "${compiler[0]}" "$(get_version "${compiler[@]}" -dumpversion)" \
      "Install clang-22 and set CXX=clang++-22, or use GCC 16."
  else
    require_version GCC 16 "${compiler[0]}" "$(get_version "${compiler[@]}" -dumpfullversion)" \
      "Install your distribution's g++-16 and set CXX=g++-16, or use conda-forge's gxx_linux-64=16."
  fi
}

require_cmake() {
  require_version CMake 4.4 cmake "$(get_version cmake --version)" \
    "Download it from https://cmake.org/download/, or use conda-forge's cmake=4.4, and put it on PATH."
}

require_node() {
  local advice="Download it from https://nodejs.org/, or use conda-forge's nodejs=26, and put it on PATH."
  require_version Node.js 26 node "$(get_version node --version)" "$advice" &&
    require_version npm 11 npm "$(get_version npm --version)" "npm comes with Node.js. $advice"
}

# require_tools TOOL...: checks each of compiler, cmake and node that is named, and reports every
# failure before it fails.
require_tools() {
  local tool status=0
  for tool in "$@"; do "require_$tool" || status=1; done
  return "$status"
}

# Prints the option that makes Clang's tools use the standard library of the selected compiler.
get_gcc_install_option() {
  local compiler
  read -ra compiler <<<"${CXX:-c++}"
  echo "--gcc-install-dir=$(dirname "$("${compiler[@]}" -print-libgcc-file-name)")"
}
