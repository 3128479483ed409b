#!/usr/bin/env bash
# Usage: plugin_test.sh ARCHIVE. The example plugin builds with the system's compiler, and a C program runs it.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"
needs_system_compiler c++

cp -RL "$checkout/examples/plugin" plugin
cmake -S plugin -B build -DCMAKE_PREFIX_PATH="$root" -DCMAKE_C_COMPILER=cc -DCMAKE_CXX_COMPILER=c++ \
  -DCMAKE_C_FLAGS='-Wall -Werror' -DCMAKE_CXX_FLAGS='-Wall -Werror'
cmake --build build
# shellcheck disable=SC2046
c++ -shared $(find build -name '*.cc.o') $(PKG_CONFIG_PATH=$root/lib/pkgconfig pkg-config --libs hlopipe-pjrt) -o other.so

for library in build/libevaluator.so other.so; do
  loads_only_the_archive "$PWD/$library"
  "$checkout/tests/pjrt/c_program_test.sh" build/run_plugin "$library" plugin/affine.mlir
done
