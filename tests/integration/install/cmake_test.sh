#!/usr/bin/env bash
# Usage: cmake_test.sh ARCHIVE. The example backend, with its tools and its test, builds with the system's compiler.
set -euo pipefail
source tests/integration/install/unpack.sh "$1"
needs_system_compiler c++
mv "$root" "$root with spaces"
root="$root with spaces"

cp -RL "$checkout/examples/backend" backend
cmake -S backend -B build -DCMAKE_PREFIX_PATH="$root" -DCMAKE_CXX_COMPILER=c++ -DCMAKE_CXX_FLAGS='-Wall -Werror'
cmake --build build
loads_only_the_archive "$PWD"/build/{backend,backend-opt,backend-run,chip_test,libchip.so}

expect 'custom-call f32[8,16]' build/backend backend/model.hlo
expect 'logistic(' build/backend-opt backend/model.pbtxt --passes=compile
expect "the interpreter's" build/backend-run backend/model.hlo --random-inputs=1 --backend=simulator --check
expect '[  PASSED  ]' build/chip_test

# The other targets, and the version.
mkdir c
cp -L "$checkout/examples/lower.c" c
cat >c/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(lower C)
find_package(hlopipe ${WANTED} REQUIRED)
find_package(hlopipe REQUIRED)
add_executable(lower lower.c)
target_link_libraries(lower hlopipe::c)
add_custom_target(model ALL hlopipe::hlo-opt ${CMAKE_SOURCE_DIR}/../dense.pbtxt -o dense.hlo)
END
configure() { cmake -S c -B c/build -DCMAKE_PREFIX_PATH="$root" -DWANTED="$1"; }
refuses "version: $(<"$checkout/VERSION")" configure 99
configure "$(<"$checkout/VERSION");EXACT"
cmake --build c/build
expect '// dot unit=matrix' c/build/lower dense.pbtxt
expect HloModule cat c/build/dense.hlo
