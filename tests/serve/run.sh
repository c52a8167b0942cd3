#!/usr/bin/env bash
# usage: run.sh TRESTLE [UNITTEST-ARG...]
set -euo pipefail
TRESTLE=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."

# Nothing of the user's AWS or proxy settings reaches the clients.
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
env -i PATH="$PATH" HOME="$home" TRESTLE="$TRESTLE" LC_ALL=C.UTF-8 AWS_PAGER= \
  AWS_EC2_METADATA_DISABLED=true AWS_DEFAULT_REGION=us-east-1 \
  TRESTLE_MARIADB_URL="${TRESTLE_MARIADB_URL:-}" TRESTLE_DYNALITE_URL="${TRESTLE_DYNALITE_URL:-}" \
  ASAN_OPTIONS="${ASAN_OPTIONS:-}" LSAN_OPTIONS="${LSAN_OPTIONS:-}" \
  TSAN_OPTIONS="${TSAN_OPTIONS:-}" UBSAN_OPTIONS="${UBSAN_OPTIONS:-}" \
  AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test \
  /usr/bin/python3 -B -m unittest discover --start-directory tests/serve "$@"
