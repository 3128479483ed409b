#!/usr/bin/env bash
# Runs a script and its arguments with the Python of jax-environment.yml, or the one that HLOPIPE_JAX_PYTHON names.
set -euo pipefail
python=${HLOPIPE_JAX_PYTHON:-$("$(dirname "$0")/reference_python.sh" jax)}
JAX_PLATFORMS=cpu PYTHONDONTWRITEBYTECODE=1 exec "$python" "$@"
