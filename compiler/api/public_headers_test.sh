#!/usr/bin/env bash
# Usage: public_headers_test.sh PUBLIC_HEADER... -- TESTING_HEADER... -- GRAPH_HEADER...
#
# Installed headers include only each other, abseil and the standard library,
# and mean the same however their user compiles. Those of graphs may include
# protobuf.
set -euo pipefail
failed=0

# Checks the headers among the arguments against all of them.
check() {
  local header included
  for header; do
    while read -r included; do
      [[ $included == absl/* || $included == std*.h || " $* " == *" $included "* ]] && continue
      [[ $header == compiler/graph/* || $header == *.pb.h ]] && [[ $included == google/protobuf/* ]] && continue
      echo "$header includes $included, which is not listed in the root BUILD file"
      failed=1
    done < <(sed -nE 's/^ *# *include *("([^"]*)"|<([^>]*[./][^>]*)>).*/\2\3/p' "$header")
    if [[ $header != *.pb.h ]] && grep -nHwE 'NDEBUG|assert|__cpp_exceptions|__EXCEPTIONS' "$header"; then
      echo "$header depends on its user's flags"
      failed=1
    fi
  done
}

headers=()
for argument; do
  if [[ $argument == -- ]]; then check "${headers[@]}"; else headers+=("$argument"); fi
done
check "${headers[@]}"
exit $failed
