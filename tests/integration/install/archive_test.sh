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

[[ $1 != *small* ]] || exit 0
[[ ! -f /usr/share/common-licenses/GPL-3 ]] ||
  expect 'GNU GENERAL PUBLIC LICENSE' cat "$root/share/licenses/hlopipe/libgfortran5/GPL-3"
expect stablehlo.dot_general "$root/bin/hlo-translate" dense.pbtxt --hlo-to-mlir

# A product that is large enough to go to the runtime's libraries.
cat >product.hlo <<'END'
main {
  x = f32[128,128] parameter(0)
  y = f32[128,128] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}
END
expect 'arr_0 = f32[128,128]' "$root/bin/hlo-run" product.hlo --random-inputs=1 --backend=cpu

needs_system_compiler cc
"$root/bin/hlo-translate" product.hlo --emit=object -o net.o
cat >main.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include "net.h"
int main(void) {
  static float x[NET_ARG0_COUNT], y[NET_RESULT0_COUNT];
  for (int i = 0; i < NET_ARG0_COUNT; ++i) x[i] = 2;
  if (net(x, y, malloc(NET_WORKSPACE_BYTES))) return 1;
  printf("y = %g\n", y[5]);
}
END
cc main.c net.o $(PKG_CONFIG_PATH=$root/lib/pkgconfig pkg-config --libs hlopipe-cpu-runtime) -o with_pkg_config
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(net C)
find_package(hlopipe REQUIRED)
add_executable(with_cmake main.c net.o)
target_link_libraries(with_cmake hlopipe::cpu_runtime)
END
cmake -S . -B build -DCMAKE_PREFIX_PATH="$root"
cmake --build build
for program in ./with_pkg_config build/with_cmake; do
  expect libhlopipe_cpu_runtime.so ldd "$program"
  loads_only_the_archive "$program"
  expect 'y = 512' "$program"
done
