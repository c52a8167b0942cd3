# shellcheck shell=bash
# The long run of tests/fault_injection, on servers of its own.

run_torture() {
  install_test_dependencies
  build_preset test --target torture >&2
  # A later --minutes overrides this one.
  run_with_servers build/test/bin/torture --minutes 10 "$@"
}
