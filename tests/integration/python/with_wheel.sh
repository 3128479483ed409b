#!/usr/bin/env bash
# Installs the wheel of the folder $1 outside the checkout, and runs the remaining arguments there, as a command that
# can import it. Those are all paths.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python -m pip install --quiet --no-index --no-compile --disable-pip-version-check --root-user-action=ignore \
  --target "$scratch/site" "$1"/hlopipe-*[0-9]-py3-none-linux_*.whl
mapfile -t command < <(realpath --no-symlinks "${@:2}")
cd "$scratch"
PYTHONPATH=$scratch/site PYTHONDONTWRITEBYTECODE=1 "${command[@]}"
