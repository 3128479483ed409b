#!/usr/bin/env bash
# Installs the last commit from a git URL with pip and setuptools alone, and tests the packages outside the checkout.
# PYTHON names the Python that installs it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(git -C "$here" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
url=git+file://$root@$(git -C "$root" rev-parse HEAD)
install() { "${PYTHON:-python3}" -m pip install --no-build-isolation --no-index --no-cache-dir --target site "$@"; }
install "$url"

export PYTHONPATH=$scratch/site PYTHONDONTWRITEBYTECODE=1
"${PYTHON:-python3}" "$here/package_test.py"
"$here/../with_tensorflow.sh" "$here/tensorflow_test.py"
"$here/../with_jax.sh" "$here/jax_test.py"

install --no-deps "$url#subdirectory=python/plugin"
"$here/../with_jax.sh" "$here/platform_test.py"
