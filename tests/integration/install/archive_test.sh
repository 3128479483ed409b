#!/usr/bin/env bash
# Usage: archive_test.sh ARCHIVE ENVIRONMENT. The archive needs nothing of the environment, and its tools run.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"

! grep -rlF "$2" "$root" || fail "the files above name the environment"
[[ -z $(find "$root" -type l) ]] || fail "the archive has links"
loads_only_the_archive "$root"/bin/* "$root"/lib/*.so "$root"/lib/hlopipe/*.so*

expect 'Apache License' cat "$root/share/licenses/hlopipe/LICENSE"
for package in dagre fast_float gtest libabseil libprotobuf libre2 libzlib; do
  expect "$package" cat "$root/share/licenses/hlopipe/THIRD_PARTY"
done

expect 'frontend_attributes={unit="matrix"}' "$root/bin/hlo-opt" dense.pbtxt
expect 'unit=matrix' "$root/bin/graph-edit" summarize dense.pbtxt
expect '' "$root/bin/hlo-opt" dense.pbtxt --xla_dump_to=dump '--xla_dump_hlo_pass_re=alg.*'
expect after_algsimp ls dump
if [[ $1 != *small* ]]; then
  expect 'arr_0 = f32[8,2]' "$root/bin/hlo-run" dense.pbtxt --random-inputs=1
  expect stablehlo.dot_general "$root/bin/hlo-translate" dense.pbtxt --hlo-to-mlir
fi
