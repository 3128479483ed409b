#!/usr/bin/env bash
# Usage: released_backend_test.sh ARCHIVE. The example backend of release 0.1.0 still builds and runs, unchanged.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"
needs_system_compiler c++

cp -RL "$checkout/tests/released/0.1.0/backend" backend
cmake -S backend -B build -DCMAKE_PREFIX_PATH="$root" -DCMAKE_CXX_COMPILER=c++ -DCMAKE_CXX_FLAGS='-Wall -Werror'
cmake --build build

expect 'logistic f32[8,16] mix' build/backend backend/model.pbtxt
expect 'logistic(' build/backend-opt backend/model.pbtxt --passes=board
expect '[  PASSED  ]' build/backend_test
