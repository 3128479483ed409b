"""Reads HLO or StableHLO, or lowers a TensorFlow graph, optimizes it, and keeps track of its frontend attributes.

    module = hlopipe.optimize(hlopipe.lower("saved_model/"), passes="default,fusion")
    print(module)
    for instruction in module.instructions:
        print(instruction.name, instruction.opcode, instruction.attributes)

`hlopipe.jax` runs passes inside XLA, and `hlopipe.tensorflow` tags ops. Only those two import their framework.
"""

import importlib as _importlib
import typing as _typing

from hlopipe._compile import lower, optimize
from hlopipe._library import DeadlineExceeded, Error, OutOfMemory
from hlopipe._library import version as _version
from hlopipe._module import AuditEvent, Computation, Instruction, Metadata, Module, Shape, Variable

__all__ = [
    "AuditEvent",
    "Computation",
    "DeadlineExceeded",
    "Error",
    "Instruction",
    "Metadata",
    "Module",
    "OutOfMemory",
    "Shape",
    "Variable",
    "lower",
    "optimize",
]
__version__ = _version()

if _typing.TYPE_CHECKING:
    from hlopipe import jax as jax
    from hlopipe import tensorflow as tensorflow
else:

    def __getattr__(name):
        if name in ("jax", "tensorflow"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
