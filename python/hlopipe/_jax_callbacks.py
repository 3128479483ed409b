"""Calls from a plugin's programs back into Python.

JAX lowers a callback only for the platforms that it knows, and jaxlib's handler serves only those. So JAX lowers it as
for the CPU, and the call then gets a handler of ours, and a number by which that finds the function.
"""

from __future__ import annotations

import ctypes
import dataclasses
import secrets
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any

import jax
import numpy as np
from jax._src import callback as jax_callback
from jax._src import core
from jax._src.interpreters import mlir
from jax._src.lib.mlir import ir
from jax._src.lib.mlir.dialects import hlo
from jax._src.sharding_impls import ShardingContext
from jax.interpreters import mlir as public_mlir

from hlopipe._ffi import Call

TARGET = "hlopipe_python_callback"


def _view(address: int, aval: Any) -> Any:
    if aval.size == 0:
        return np.empty(aval.shape, aval.dtype)
    memory = (ctypes.c_char * (aval.size * aval.dtype.itemsize)).from_address(address)
    return np.frombuffer(memory, aval.dtype).reshape(aval.shape)


@dataclasses.dataclass(frozen=True, eq=False)
class _Callback:
    """JAX's function, which checks its results, with the types of what it takes and gives."""

    function: Callable[..., Sequence[Any]]
    operands: Sequence[Any]
    results: Sequence[Any]

    def __call__(self, call: Call) -> None:
        # They are copied, since the function may keep them.
        operands = [
            None if aval is core.abstract_token else _view(address, aval).copy()
            for address, aval in zip(call.operands(), self.operands, strict=True)
        ]
        for address, aval, value in zip(call.results(), self.results, self.function(*operands), strict=True):
            if aval is not core.abstract_token:
                _view(address, aval)[...] = value


# The executables keep them alive.
_callbacks: weakref.WeakValueDictionary[int, _Callback] = weakref.WeakValueDictionary()


def handle(call: Call) -> None:
    callback = _callbacks.get(call.number())
    if callback is None:
        raise LookupError("the program calls a Python function of another process")
    # This may be the caller's thread, whose mesh has none of the CPU's devices.
    with core.eval_context(), jax.set_mesh(None):
        callback(call)


class _AsOnCpu:
    """A module's context that names the CPU as its platform."""

    platforms = ("cpu",)

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def install(platforms: Collection[str]) -> None:
    """From now on callbacks can be lowered for `platforms`, which may grow later."""
    original = jax_callback.emit_python_callback

    def emit(
        ctx: Any, callback: Any, token: Any, operands: Any, operand_avals: Any, result_avals: Any, **options: Any
    ) -> Any:
        arguments = (callback, token, operands, operand_avals, result_avals)
        context = ctx.module_context
        if len(context.platforms) > 1 or context.platforms[0] not in platforms:
            return original(ctx, *arguments, **options)
        if options.get("partitioned"):
            raise NotImplementedError(f"a callback cannot be partitioned on the platform {context.platforms[0]}")
        results, *rest = original(ctx.replace(module_context=_AsOnCpu(context)), *arguments, **options)
        tokens = [core.abstract_token] if token else []
        ours = _Callback(context.host_callbacks[-1], [*tokens, *operand_avals], [*tokens, *result_avals])
        context.host_callbacks[-1] = ours
        # A count would lead a stored executable to the wrong function in another process.
        number = secrets.randbits(63)
        _callbacks[number] = ours
        operations = ir.InsertionPoint.current.block.operations
        attributes = operations[len(operations) - 1].attributes
        attributes["call_target_name"] = ir.StringAttr.get(TARGET)
        attributes["mhlo.backend_config"] = ir.DictAttr.get({"number": mlir.ir_attribute(np.uint64(number))})
        if isinstance(context.axis_context, ShardingContext) and context.axis_context.num_devices > 1:
            # One device makes the call. A program that ended in it would leave its result there, where JAX takes every
            # device to have it.
            results = [hlo.OptimizationBarrierOp([result]).results[0] for result in results]
        return results, *rest

    jax_callback.emit_python_callback = public_mlir.emit_python_callback = emit
