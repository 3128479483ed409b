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

# Every installed header compiles, and the fixture links.
{
  (cd "$root/include/hlopipe" && find * -name '*.h' -not -path 'third_party/*' -printf '#include "%p"\n')
  echo '#include "gtest/gtest.h"'
  echo 'TEST(Installed, Simplifies) {'
  echo '  EXPECT_TRUE(hlopipe::RunPasses("algsimp", "x = f32[] parameter(0) n = f32[] negate(x) m = f32[] negate(n)").changed);'
  echo '}'
} >headers.cc
c++ -std=c++20 -Wall -Werror headers.cc $(pkg-config --cflags --libs hlopipe-testing) -o headers
loads_only_the_archive ./headers
expect '[  PASSED  ] 1 test' ./headers

! nm -D --defined-only "$root/lib/libhlopipe_cxx.so" | grep -v 7hlopipe || fail "the symbols above are not ours"
