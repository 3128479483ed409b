#!/usr/bin/env bash
# Usage: manual_test.sh PAGE SOURCE...
#
# Each block of C++ on the page is quoted, white space aside, from a source that is compiled and run.
set -euo pipefail
sources=$(cat "${@:2}" | tr -d ' \n')
blocks=0 failed=0
while read -r line block; do
  blocks=$((blocks + 1))
  [[ $sources == *"$block"* ]] && continue
  echo "$1:$line: this code is in none of: ${*:2}"
  failed=1
done < <(awk '/^```cpp/ { start = NR; block = ""; next }
              /^```/ && start { gsub(/ /, "", block); print start, block; start = 0 }
              { block = block $0 }' "$1")
((blocks > 0 && failed == 0))
