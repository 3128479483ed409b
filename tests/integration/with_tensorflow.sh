#!/usr/bin/env bash
# Runs a script and its arguments with the Python of tensorflow-environment.yml, or the one that HLOPIPE_TF_PYTHON names.
set -euo pipefail
python=${HLOPIPE_TF_PYTHON:-$("$(dirname "$0")/reference_python.sh" tensorflow)}
# TensorFlow swaps in oneDNN's kernels on some processors, and they differ from its own: Conv2D of an empty batch gets
# the input's channels. The reference must be the same on every machine.
export TF_ENABLE_ONEDNN_OPTS=0
TF_CPP_MIN_LOG_LEVEL=2 PYTHONDONTWRITEBYTECODE=1 exec "$python" "$@"
