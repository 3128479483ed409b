#!/usr/bin/env bash
# Usage: graph_test.sh ARCHIVE. A program that builds, tags, copies and lowers a graph builds with the system's compiler.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"
needs_system_compiler c++
export PKG_CONFIG_PATH=$root/lib/pkgconfig

# The C++ library is named first on purpose: the graph library must still come before it.
cp -L "$checkout/examples/build_graph.cc" .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(graph CXX)
find_package(hlopipe REQUIRED)
add_executable(with_cmake build_graph.cc)
target_link_libraries(with_cmake hlopipe::hlopipe hlopipe::graph)
END
cmake -S . -B build -DCMAKE_PREFIX_PATH="$root" -DCMAKE_CXX_COMPILER=c++ -DCMAKE_CXX_FLAGS='-Wall -Werror'
cmake --build build
object=$(find build -name build_graph.cc.o)
c++ "$object" $(pkg-config --libs hlopipe-graph) -o with_pkg_config
c++ "$object" -Wl,--no-as-needed $(pkg-config --libs hlopipe-cxx hlopipe-graph) -o with_both

for program in build/with_cmake ./with_pkg_config ./with_both; do
  loads_only_the_archive "$program"
  [[ $(ldd "$program") != *libhlopipe_cxx*libhlopipe_graph* ]] || fail "$program loads the libraries in the wrong order"
  expect 'frontend_attributes={layer="dense",unit="matrix"}' "$program"
  expect 'frontend_attributes={device="1",layer="dense",unit="matrix"}' "$program"
done
