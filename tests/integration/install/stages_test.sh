#!/usr/bin/env bash
# Usage: stages_test.sh ARCHIVE. Passes that decide, built with the system's compiler, keep the contract on JAX's output.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"
needs_system_compiler c++

cp -RL "$checkout/examples/stages" stages
cmake -S stages -B build -DCMAKE_PREFIX_PATH="$root" -DCMAKE_CXX_COMPILER=c++ -DCMAKE_CXX_FLAGS='-Wall -Werror'
cmake --build build
loads_only_the_archive "$PWD/build/stages-opt"

build/stages-opt stages/model.hlo --passes=chip --verify-each -o chip.hlo
for stage in 0 1; do
  expect "custom_call_target=\"dense_relu\", frontend_attributes={stage=\"$stage\",unit=\"matrix\"}" cat chip.hlo
  expect "to_apply=%stage$stage" cat chip.hlo
done
