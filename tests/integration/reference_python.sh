#!/usr/bin/env bash
# Usage: reference_python.sh jax|tensorflow. Prints the path of a Python that has it, and creates that on first use.
# It is for scripts that run outside Bazel; references.bzl does the same for a test.
set -euo pipefail
cd "$(dirname "$0")"
source ../../bazel/environment.sh
ensure_environment "$PWD/$1-environment.yml"
echo "$(environment_prefix "$1-environment.yml")/bin/python"
