# shellcheck shell=bash disable=SC2154 # packages.sh defines test_packages.
# The benchmarks in bench/, against peers or against an earlier commit.

# build_baseline COMMIT DIRECTORY: builds that commit's library, command and benchmark programs.
build_baseline() (
  if [[ ! -d $2 ]]; then
    mkdir -p "$2.partial"
    git archive "$1" | tar -x -C "$2.partial"
    mv -T "$2.partial" "$2"
  fi
  cd "$2" || exit
  configure_preset release -Wno-author -Wno-deprecated -DTRESTLE_BUILD_BENCHMARKS=ON \
    -DTRESTLE_BUILD_EXAMPLES=OFF -DCMAKE_UNITY_BUILD_RELOCATABLE=ON
  # An earlier commit's compiler warnings are of no interest.
  run_quietly build/log cmake --build build/release --parallel "$(nproc)"
)

run_benchmarks() {
  require_tools compiler cmake
  install_debian_packages "${test_packages[@]}"
  local program=(bench/run.py) baseline commit
  if [[ ${1:-} == --baseline ]]; then
    commit=$(git rev-parse --verify "${2:?--baseline requires a commit}^{commit}")
    baseline=$PWD/build/baseline/$commit
    program=(bench/compare_builds.py "$baseline")
    shift 2
  fi
  if [[ " $* " != *" --help "* && " $* " != *" --list "* ]]; then
    if [[ -v baseline ]]; then
      echo "dev: building $commit in $baseline" >&2
      build_baseline "$commit" "$baseline"
    fi
    configure_preset release -DTRESTLE_BUILD_BENCHMARKS=ON
    build_preset release >&2
  fi
  python3 -B "${program[@]}" "$@"
}
