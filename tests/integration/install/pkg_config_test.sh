#!/usr/bin/env bash
# Usage: pkg_config_test.sh ARCHIVE. Programs in C and C++ build with the system's compiler and pkg-config's flags.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"
needs_system_compiler c++
export PKG_CONFIG_PATH=$root/lib/pkgconfig

expect "$(pkg-config --modversion hlopipe)" "$root/bin/hlo-opt" --version

cp -L "$checkout/examples/lower.c" .
cc -std=c99 -pedantic -Wall -Wextra -Werror lower.c $(pkg-config --cflags --libs hlopipe) -o lower
loads_only_the_archive ./lower
expect '// divide unit=vector' ./lower dense.pbtxt passes none
expect '// multiply unit=vector' ./lower dense.pbtxt

# Every installed header compiles without protobuf, and the fixture, the evaluator and the buffer assignment link.
{
  (cd "$root/include/hlopipe" && find * -name '*.h' -not -path 'third_party/*' -not -path 'graph/*' -printf '#include "%p"\n')
  echo '#include "gtest/gtest.h"'
  echo 'TEST(Installed, Simplifies) {'
  echo '  EXPECT_TRUE(hlopipe::RunPasses("algsimp", "x = f32[] parameter(0) n = f32[] negate(x) m = f32[] negate(n)").changed);'
  echo '  const auto module = hlopipe::Compiler().LoadBytes("e { x = f32[] parameter(0) n = f32[] negate(x) a = f32[] add(n, n) }");'
  echo '  EXPECT_EQ(EvaluateModule(**module, {hlopipe::Literal::Scalar(2.0f)})->GetDouble(), -4);'
  echo '  EXPECT_EQ(hlopipe::BufferAssignment::Of(**module)->FrameOf((*module)->entry()).bytes, 64);'
  echo '}'
} >headers.cc
c++ -std=c++20 -Wall -Werror headers.cc $(pkg-config --cflags --libs hlopipe-testing) -o headers
loads_only_the_archive ./headers
expect '[  PASSED  ] 1 test' ./headers

# So does each of the graph library, whose own test links it.
(cd "$root/include/hlopipe/graph" && find compiler hlo -name '*.h' -printf '#include "%p"\n') >graph.cc
c++ -std=c++20 -Wall -Werror -fsyntax-only graph.cc $(pkg-config --cflags hlopipe-graph)

! nm -D --defined-only "$root/lib/libhlopipe_cxx.so" | grep -v 7hlopipe || fail "the symbols above are not ours"
