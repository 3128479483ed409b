#!/usr/bin/env bash
# The C program ($1) lowers and optimizes the graph ($2), and reports errors.
set -euo pipefail
[[ $("$1" "$2" passes none) == *"// divide unit=vector"* ]]
optimized=$("$1" "$2")
[[ $optimized == HloModule*"// dot unit=matrix"*"// multiply unit=vector"* && $optimized != *"// divide"* ]]
if message=$("$1" "$2" fetch rleu 2>&1); then exit 1; fi
[[ $message == lower:*rleu* ]]
