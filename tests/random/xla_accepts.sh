#!/usr/bin/env bash
# Has XLA's verifier read what the passes make of random modules.
#
#   xla_accepts.sh RANDOM_MODULES COUNT VERIFIER...
#
# VERIFIER is a command that fails unless the file after it is valid HLO. Only
# inputs that it accepts count, and most must be such.
set -euo pipefail
samples=$(mktemp -d)
trap 'rm -rf "$samples"' EXIT
"$1" --count="$2" --samples="$samples" >/dev/null
passed=0 failed=0 refused=0
for input in "$samples"/*.input.hlo; do
  if ! "${@:3}" "$input" >/dev/null; then
    refused=$((refused + 1))
    continue
  fi
  for output in "${input%.input.hlo}".output.*.hlo; do
    if "${@:3}" "$output" >/dev/null; then
      passed=$((passed + 1))
    else
      echo "refused: ${output##*/}"
      failed=$((failed + 1))
    fi
  done
done
echo "$refused of $2 inputs were refused"
if ((refused * 4 > $2)); then failed=$((failed + 1)); fi
echo "$passed passed, $failed failed"
((failed == 0))
