#!/usr/bin/env bash
# The example of the manual ($1) compiles with the header ($2) and the library ($3), and prints what it says.
set -euo pipefail
example=$TEST_TMPDIR/example
sed -n '/^```c$/,/^```$/{//!p}' "$1" >"$example.c"
clang -std=c99 -Wall -Werror -I "$(dirname "$2")" "$example.c" "$3" -Wl,-rpath,"$PWD/$(dirname "$3")" -o "$example"
grep -F "/* $("$example") */" "$example.c"
