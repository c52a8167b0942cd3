#!/usr/bin/env bash
# Writes the databases of a release with the current code. See README.md.
set -euo pipefail
cd "$(dirname "$0")/../.."
release=${1:?usage: tests/stored/write.sh RELEASE}
variables=$(./dev up)
eval "$variables"
cmake --preset test >/dev/null
cmake --build build/test --target stored_test
build/test/bin/stored_test --child-program writer "tests/stored/releases/$release"
