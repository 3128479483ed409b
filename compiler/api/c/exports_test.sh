#!/usr/bin/env bash
# The library ($2) exports the functions of the header ($1) and nothing else, and has its libraries inside.
set -euo pipefail
declared=$(clang -std=c99 -pedantic -Wall -Wextra -Wstrict-prototypes -Werror -fsyntax-only -x c "$1" &&
  clang -E -P -x c "$1" | grep -oE 'hlopipe_\w+\(' | tr -d '(' | sort)
diff <(echo "$declared") <(nm --dynamic --defined-only --format=just-symbols "$2" | sort)
if readelf --dynamic "$2" | grep -E 'NEEDED.*(protobuf|libz|stdc\+\+)'; then exit 1; fi
