#!/usr/bin/env bash
# Runs a script and its arguments with the Python that HLOPIPE_TF_PYTHON names.
set -euo pipefail
if [[ -z ${HLOPIPE_TF_PYTHON:-} ]]; then
  echo "SKIPPED: set HLOPIPE_TF_PYTHON to a Python that has TensorFlow 2.19"
  exit 0
fi
# TensorFlow swaps in oneDNN's kernels on some processors, and they differ from its own: Conv2D of an empty batch gets
# the input's channels. The reference must be the same on every machine.
export TF_ENABLE_ONEDNN_OPTS=0
TF_CPP_MIN_LOG_LEVEL=2 PYTHONDONTWRITEBYTECODE=1 exec "$HLOPIPE_TF_PYTHON" "$@"
