# shellcheck shell=bash disable=SC2154 # packages.sh defines the package lists.
# Static checks. Each takes the files to check, and ignores those in other languages.

# Prints the project's files, committed or not, whose names match any of the given patterns.
find_project_files() {
  local pattern
  for pattern in "$@"; do
    find . \( -name build -o -name '.?*' \) -prune -o -type f -name "$pattern" -printf '%P\n'
  done
}

# filter_files REGEX FILE...: prints the files that match.
filter_files() { printf '%s\n' "${@:2}" | grep -E "$1" || true; }

check_shell_scripts() {
  filter_files '\.sh$|^dev$|^\.ci/run$' "$@" | xargs -r shellcheck --external-sources
}

# ruff checks every file that scripts/unchecked_python.txt does not list; mypy, those outside tests/.
check_python() {
  local files prefix
  mapfile -t files < <(filter_files '\.py$' "$@" | grep -vxFf scripts/unchecked_python.txt)
  ((${#files[@]} > 0)) && check_micromamba "ruff and mypy" || return 0
  prefix=$(install_conda_packages ruff=0.16.9 mypy=2.3.0) || return
  "$prefix/bin/ruff" check --quiet --output-format=concise "${files[@]}" || return
  mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -v '^tests/')
  ((${#files[@]} == 0)) || "$prefix/bin/mypy" --no-error-summary "${files[@]}"
}

check_formatting() {
  filter_files '\.[ch]pp$' "$@" | xargs -r clang-format-22 --dry-run --Werror
}

check_layers() { python3 -B scripts/check_layers.py build/lint/layers.txt; }

# The unity build would hide a missing #include.
check_standalone_compilation() {
  filter_files '^(include|src|cli)/.*\.[ch]pp$' "$@" |
    xargs -r python3 -B scripts/check_standalone.py build/standalone
}

# The files in compile_fail are invalid on purpose.
check_with_clang_tidy() {
  filter_files '\.cpp$' "$@" | sed '\|^tests/compile_fail/|d' |
    xargs -r python3 -B scripts/lint_units.py build/lint |
    xargs -r -P "$(nproc)" -n 1 clang-tidy-22 -p build/lint --quiet --config-file=.clang-tidy \
      --extra-arg=-Wno-unknown-warning-option "--extra-arg=$(get_gcc_install_option)" \
      2> >(grep -v ' generated\.$' >&2)
}

# Runs every check, so that one run reports all findings.
run_lint() {
  require_tools compiler cmake
  install_debian_packages "${test_packages[@]}" "${lint_packages[@]}"
  local files=("${@#./}") check failed_checks=()
  if ((${#files[@]} == 0)); then
    mapfile -t files < <(find_project_files '*.cpp' '*.hpp' '*.py' '*.sh')
    files+=(dev .ci/run)
  fi
  configure_preset lint
  configure_preset standalone
  for check in check_shell_scripts check_python check_formatting check_layers \
    check_standalone_compilation check_with_clang_tidy; do
    "$check" "${files[@]}" || failed_checks+=("$check")
  done
  if ((${#failed_checks[@]} > 0)); then
    echo "dev: lint failed: ${failed_checks[*]}" >&2
    return 1
  fi
}

format_sources() {
  install_debian_packages clang-format-22
  find_project_files '*.cpp' '*.hpp' | xargs clang-format-22 -i
}
