#!/usr/bin/env bash
# Usage: names.sh FOLDER LIBRARY. Prints the flags and the passes of the tools in FOLDER, and the functions of the C library.
set -euo pipefail
flags() { "$1/$2" "${@:3}" | sed -nE "s/^  (-[-A-Za-z_]+).*/$2 \1/p"; }
{
  for tool in hlo-opt hlo-run hlo-translate; do flags "$1" $tool --help-all; done
  for command in summarize validate tag copy; do flags "$1" graph-edit $command --help-all | sed "s/ / $command /"; done
  "$1/hlo-opt" --list-passes | sed -nE 's/^([a-z][^ ]*)  .*/pass \1/p'
  nm --dynamic --defined-only --format=just-symbols "$2"
} | LC_ALL=C sort -u
