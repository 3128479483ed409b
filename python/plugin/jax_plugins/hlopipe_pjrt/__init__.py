"""The platform `hlopipe`: JAX imports this when it starts, and calls `initialize`."""

import os
from pathlib import Path

import hlopipe.jax

# JAX's general lowerings of these are loops, where the backend has LAPACK.
_THROUGH_LAPACK = ("geqrf", "householder_product", "lu", "ormqr", "tridiagonal_solve")


def initialize() -> None:
    # Otherwise our OpenMP ends a process that has another copy of it, as a NumPy with MKL does.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    library = Path(__file__).parent / "lib" / "libhlopipe_pjrt_cpu.so"
    hlopipe.jax.register_plugin("hlopipe", library, lower_as_on_cpu=_THROUGH_LAPACK)
