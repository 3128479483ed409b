#!/usr/bin/env bash
# What `hlopipe_lower` made of each of its attributes.
set -euo pipefail
cd tests/integration/lower

has() { grep -qF -- "$2" "$1" || { echo "$1 lacks '$2':" && cat "$1" && exit 1; }; }
lacks() { ! grep -F -- "$2" "$1" || { echo "$1 has '$2'" && exit 1; }; }

has plain.hlo 'frontend_attributes={unit="matrix"}'
lacks plain.hlo ' divide('

has unoptimized.hlo 'f32[3,2]) -> (f32[3,2])'
has unoptimized.hlo ' divide('
lacks unoptimized.hlo ' maximum('

has configured.txt 'f32[5,2]) -> (f32[5,2])'
lacks configured.txt ' add('
lacks configured.txt 'metadata='

has pinned.hlo ' divide('
has saved_model.pbtxt 'opcode: "gather"'
