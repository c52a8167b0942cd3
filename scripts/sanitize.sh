# shellcheck shell=bash disable=SC2154 # dev and packages.sh define the other variables.
# The tests under the compiler's sanitizers. Any finding fails the run.

# These run little or none of trestle's code, except idle, which measures CPU time and threads.
unsanitized_labels='^(aws_sdk|cloudformation|compile_fail|idle|package|scripts)$'
tsan_tests=(runtime queues queue_faults conditions lifetimes dynamodb_transport dynamodb_stores)

# Runs a command that was built with a sanitizer. Address randomisation is turned off where that is
# allowed, since some kernels map memory outside the ranges that the sanitizers expect.
run_sanitized() {
  local fixed_addresses=()
  if setarch -R true 2>/dev/null; then fixed_addresses=(setarch -R); fi
  # A finding's usual exit status is 1, which a test may expect of the command.
  ASAN_OPTIONS=detect_stack_use_after_return=1:exitcode=86 \
    UBSAN_OPTIONS=print_stacktrace=1:exitcode=86 \
    TSAN_OPTIONS=halt_on_error=1 "${fixed_addresses[@]}" "$@"
}

run_sanitized_tests() {
  TRESTLE_TEST_BACKENDS=sqlite,mariadb,dynamodb run_sanitized \
    ctest --test-dir build/asan "${ctest_options[@]}" --label-exclude "$unsanitized_labels"
  TRESTLE_TEST_BACKENDS=sqlite,mariadb run_sanitized \
    ctest --test-dir build/tsan "${ctest_options[@]}" --tests-regex "$(make_regex "${tsan_tests[@]}")"
}

run_sanitizers() {
  install_test_dependencies
  build_preset asan
  build_preset tsan --target "${tsan_tests[@]/%/_test}"
  # shellcheck disable=SC2034 # run_with_servers reads it.
  local server_names=(mariadb dynamodb dynalite)
  run_with_servers run_sanitized_tests
}
