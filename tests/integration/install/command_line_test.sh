#!/usr/bin/env bash
# Usage: command_line_test.sh ARCHIVE TEST... Runs the tests of the command lines with the archive's tools.
set -euo pipefail
test_path=$PATH
source tests/integration/install/unpack.sh "$1"
loads_only_the_archive "$root"/bin/*

# The runfiles are links, so a copy of them is small.
cp -R "$checkout" runfiles
cd runfiles
for tool in "$root"/bin/*; do
  rm "tools/${tool##*/}"
  ln -s "$tool" tools/
done

for test in "${@:2}"; do
  echo "== $test"
  PATH=$test_path TEST_TMPDIR=$(mktemp -d "$scratch/test.XXXXXX") "$test" || fail "$test"
done
