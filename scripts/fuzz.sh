# shellcheck shell=bash
# libFuzzer on each parser. The targets are in tests/fuzz.

# Prints the sources' string literals, which a fuzzer would take long to generate.
print_fuzz_dictionary() {
  grep -rohE '"[A-Za-z_]{1,40}"' src/engine src/protocol src/codec | sort -u |
    sed -E 'p; s/"(.*)"/"\\"\1\\":"/'
}

# run_fuzzers [SECONDS [TARGET...]]: fuzzes each target, or those named, for a minute or SECONDS.
# The corpus and any failing input are kept in build/fuzz/TARGET.
run_fuzzers() {
  local seconds=${1:-60} targets=("${@:2}") fuzzer=build/fuzzer/bin/fuzzer target directory status=0
  require_tools compiler cmake
  # shellcheck disable=SC2154 # packages.sh defines these.
  install_debian_packages "${test_packages[@]}" "${fuzz_packages[@]}"
  CXXFLAGS=$(get_gcc_install_option) build_preset fuzzer --target fuzzer
  ((${#targets[@]} > 0)) || mapfile -t targets < <(env -u TRESTLE_FUZZ_TARGET "$fuzzer")
  for target in "${targets[@]}"; do
    directory=build/fuzz/$target
    mkdir -p "$directory/corpus"
    print_fuzz_dictionary >"$directory/dictionary"
    if TRESTLE_FUZZ_TARGET=$target TRESTLE_FUZZ_CORPUS=$directory/corpus run_sanitized "$fuzzer" \
      -max_total_time="$seconds" -timeout=30 -dict="$directory/dictionary" \
      -artifact_prefix="$directory/" "$directory/corpus" >"$directory/log" 2>&1; then
      echo "$target: $(tail -n 1 "$directory/log")"
    else
      tail -n 60 "$directory/log"
      echo "$target: FAILED; see $directory/log"
      status=1
    fi
  done
  return "$status"
}
