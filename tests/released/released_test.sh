#!/usr/bin/env bash
# What each release offered is still there, and what it wrote still opens whole. The package's test opens its pickle.
set -euo pipefail
opt=tools/hlo-opt
tests/released/names.sh tools compiler/api/c/libhlopipe.so >"$TEST_TMPDIR/names"

for release in tests/released/*/; do
  gone=$(LC_ALL=C comm -23 "$release/names.txt" "$TEST_TMPDIR/names")
  [[ -z $gone ]] || { echo "$release offered: $gone" && exit 1; }

  # Its shapes do not fit together.
  $opt "$release/every_opcode.hlo" --passes=none --no-verify | diff "$release/every_opcode.hlo" -
  for form in hlo pb pbtxt; do $opt "$release/fields.$form" --passes=none | diff "$release/fields.hlo" -; done

  $opt "$release/twins.hlo" --passes=cse --attr-policy="$release/policies.txt" --audit="$TEST_TMPDIR/audit.json" -o /dev/null
  diff "$release/audit.json" "$TEST_TMPDIR/audit.json"
done
