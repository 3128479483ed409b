#!/usr/bin/env bash
# Usage: c_program_test.sh RUN_PLUGIN PLUGIN AFFINE_MLIR. A plugin has one symbol, and works without Python.
set -euo pipefail
run=$1 plugin=$PWD/$2 program=$3
# The CPU's plugin has its own libstdc++, whose `delete` ASan sees as a bare `free`.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:alloc_dealloc_mismatch=0
diff <(nm --dynamic --defined-only --format=just-symbols "$plugin") - <<<GetPjrtApi
diff <("$run" "$plugin" "$program" 2x3=1,2,3,4,5,6 3=1,0,1 2=10,20) - <<<14,30

refuses() {
  local message
  if message=$("${@:2}" 2>&1); then echo "it ran: ${*:2}" && exit 1; fi
  grep -F -- "$1" <<<"$message" || { echo "$message" && exit 1; }
}
refuses 'argument 1: it is f32[2], not f32[3]' "$run" "$plugin" "$program" 2x3=1,2,3,4,5,6 2=1,0 2=10,20
refuses 'is no array' "$run" "$plugin" "$program" 2x3=1,2
refuses "HLOPIPE_FLAGS: --passes: unknown pass 'csee'" env HLOPIPE_FLAGS=--passes=csee "$run" "$plugin" "$program"
