#!/usr/bin/env bash
# Usage: archive_test.sh ARCHIVE ENVIRONMENT. The archive needs nothing of the environment, and its tools run.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"

! grep -rlF "$2" "$root" || fail "the files above name the environment"
! find "$root" -lname '*/*' -o -xtype l | grep . || fail "the links above do not name a file beside them"
loads_only_the_archive "$root"/bin/* "$root"/lib/*.so

# The libraries of others are as they were published. conda itself changes one, by writing its prefix into it.
for library in "$root"/lib/hlopipe/{,gcc/}*.so*; do
  installed=$2/lib/${library##*/}
  cmp -s "$library" "$installed" || grep -qF "$2" "$installed" || fail "$library was changed"
done

# What we compiled never meets an older libstdc++ than it was built with, and the C library imposes none.
for binary in "$root"/bin/* "$root"/lib/libhlopipe_*.so; do
  expect "/lib/hlopipe/gcc/libstdc++.so.6" ldd "$binary"
done
[[ $(ldd "$root/lib/libhlopipe.so") != */hlopipe/gcc/* ]] || fail "libhlopipe.so loads the archive's libstdc++"

licenses=$root/share/licenses/hlopipe
expect 'Apache License' cat "$licenses/LICENSE"
for package in dagre fast_float gtest libabseil libprotobuf-static libre2-11 libstdcxx libzlib miniz nlohmann_json snappy; do
  expect "$package" cat "$licenses/THIRD_PARTY"
done
while IFS=' :' read -r package terms; do
  [[ -n $(find "$licenses/$package" -type f -size +0) ]] || fail "$package has no licence text"
  [[ $terms != *': GPL-3'* ]] || expect 'GNU GENERAL PUBLIC LICENSE' cat "$licenses/$package/GPL-3"
  [[ $terms != *GPL* ]] || expect 'source:' cat "$licenses/$package/recipe/meta.yaml"
done <"$licenses/THIRD_PARTY"
expect utf8_range cat "$licenses/libprotobuf-static/notices.h"

expect 'frontend_attributes={unit="matrix"}' "$root/bin/hlo-opt" dense.pbtxt
expect 'unit=matrix' "$root/bin/graph-edit" summarize dense.pbtxt
expect '1 node' "$root/bin/graph-edit" tag dense.pbtxt '--match=^relu$' --set=k=v -o tagged.pb
expect '' "$root/bin/hlo-opt" dense.pbtxt --xla_dump_to=dump '--xla_dump_hlo_pass_re=alg.*'
expect after_algsimp ls dump

[[ $1 != *small* ]] || exit 0
expect 'GNU LESSER GENERAL PUBLIC LICENSE' cat "$licenses/libgcc/LGPL-2.1"
expect stablehlo.dot_general "$root/bin/hlo-translate" dense.pbtxt --hlo-to-mlir

# A product that is large enough to go to the runtime's libraries.
cat >product.hlo <<'END'
main {
  x = f32[128,128] parameter(0)
  y = f32[128,128] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}
END
expect 'arr_0 = f32[128,128]' "$root/bin/hlo-run" product.hlo --random-inputs=1 --backend=cpu

needs_system_compiler c++
cc -I"$root/include/hlopipe" "$checkout/examples/plugin/run_plugin.c" -ldl -o run_plugin
cp "$checkout/examples/plugin/affine.mlir" .
expect 14,30 ./run_plugin "$root/lib/libhlopipe_pjrt_cpu.so" affine.mlir 2x3=1,2,3,4,5,6 3=1,0,1 2=10,20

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
cat >main.cc <<'END'
#include <iostream>
#include <vector>
#include "net.h"
int main() {
  std::vector<float> x(NET_ARG0_COUNT, 2), y(NET_RESULT0_COUNT);
  std::vector<char> workspace(NET_WORKSPACE_BYTES);
  if (net(x.data(), y.data(), workspace.data())) return 1;
  std::cout << "y = " << y[5] << "\n";
}
END
flags=$(PKG_CONFIG_PATH=$root/lib/pkgconfig pkg-config --libs hlopipe-cpu-runtime)
cc main.c net.o $flags -o c_with_pkg_config
c++ main.cc net.o $flags -o cxx_with_pkg_config
cc main.c net.o -L"$root/lib" -Wl,-rpath,"$root/lib" -lhlopipe_cpu_runtime -lm -o c_by_hand
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(net C CXX)
find_package(hlopipe REQUIRED)
link_libraries(hlopipe::cpu_runtime)
add_executable(c_with_cmake main.c net.o)
add_executable(cxx_with_cmake main.cc net.o)
END
cmake -S . -B build -DCMAKE_PREFIX_PATH="$root"
cmake --build build
for program in ./c_by_hand ./{c,cxx}_with_pkg_config build/{c,cxx}_with_cmake; do
  expect libhlopipe_cpu_runtime.so ldd "$program"
  loads_only_the_archive "$program"
  expect 'y = 512' "$program"
done
