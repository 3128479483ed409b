"""Makes a plugin of the kit a whole platform of JAX. Much of what JAX keeps by a platform's name is private."""

from __future__ import annotations

import dataclasses
import functools
import os
import types
from collections.abc import Collection, Mapping
from typing import Any

import jax
from jax._src import compilation_cache, xla_bridge
from jax._src.interpreters import mlir
from jax._src.lib import lapack, xla_client

from hlopipe import _jax_callbacks
from hlopipe._ffi import Handlers, address_in

_BELOW_THE_CPU = -1
_TYPED_FFI = 1
_CPU_LOWERINGS = mlir._platform_specific_lowerings["cpu"]

_handlers_by_platform: dict[str, Handlers] = {}


@functools.cache
def _patch_jax() -> None:
    _jax_callbacks.install(_handlers_by_platform)
    is_cache_used = compilation_cache.is_cache_used
    compilation_cache.is_cache_used = lambda backend: is_cache_used(
        types.SimpleNamespace(platform="cpu") if backend.platform in _handlers_by_platform else backend
    )


def _accept_handlers(name: str, handlers: Handlers) -> None:
    """For `jax.ffi.register_ffi_target` and `register_ffi_type`."""

    def register(target: str, handler: Any, platform: str, api_version: int = 0, traits: int = 0) -> None:
        if api_version != _TYPED_FFI:
            raise NotImplementedError(f"{target}: the platform {name} has only the typed FFI, api_version=1")
        stages = handler if isinstance(handler, dict) else {"execute": handler}
        handlers.register(target, {stage: address_in(capsule) for stage, capsule in stages.items()})

    def register_type(type_name: str, capsules: Mapping[str, Any]) -> None:
        info = capsules.get("type_info")
        handlers.register_type(type_name, address_in(capsules["type_id"]), None if info is None else address_in(info))

    xla_client.register_custom_call_handler(name, register)
    xla_client.register_custom_type_handler(name, register_type)


def _add_lapack(handlers: Handlers) -> None:
    # It imports SciPy, so it waits until a program that needs it is loaded.
    load = handlers.wrap(lambda call: lapack._lapack.initialize())
    for target, capsule, api_version in lapack.registrations()["cpu"]:
        if api_version == _TYPED_FFI:
            handlers.register(target, {"instantiate": load, "execute": address_in(capsule)})


class _Lowerings(dict[Any, Any]):
    """A platform's own rules, and behind them the CPU's. A module that is imported later may still add to those."""

    def __init__(self, own: Mapping[Any, Any], wanted: Collection[str]) -> None:
        super().__init__(own)
        self._wanted = set(wanted)

    def __contains__(self, primitive: Any) -> bool:
        return super().__contains__(primitive) or (
            primitive in _CPU_LOWERINGS and (primitive not in mlir._lowerings or primitive.name in self._wanted)
        )

    def __missing__(self, primitive: Any) -> Any:
        return _CPU_LOWERINGS[primitive]


def _lower_svd(*arguments: Any, full_matrices: bool, compute_uv: bool, **options: Any) -> Any:
    # The call has results for the vectors even if nobody wants them, and full ones dwarf a tall matrix.
    return _CPU_LOWERINGS[jax.lax.linalg.svd_p].rule(
        *arguments, full_matrices=full_matrices and compute_uv, compute_uv=compute_uv, **options
    )


def _add_lowerings(name: str, wanted: Collection[str]) -> None:
    if unknown := set(wanted) - {primitive.name for primitive in _CPU_LOWERINGS}:
        raise ValueError(f"JAX has no lowering for the CPU alone of {', '.join(sorted(unknown))}")
    lowerings = _Lowerings(mlir._platform_specific_lowerings[name], wanted)
    # Its general lowering is a long program around `eigh`, which runs on the host anyway.
    svd = jax.lax.linalg.svd_p
    lowerings.setdefault(svd, dataclasses.replace(_CPU_LOWERINGS[svd], rule=_lower_svd))
    mlir._platform_specific_lowerings[name] = lowerings


def register_plugin(
    name: str,
    library: str | os.PathLike[str],
    *,
    options: Mapping[str, str | int | float | bool] | None = None,
    lower_as_on_cpu: Collection[str] = (),
) -> None:
    """Makes a library that was built with the plugin kit the platform `name`. JAX's default platform stays as it was.

    Call it before JAX first asks for devices: from `initialize()` in a module of the namespace `jax_plugins`.

    Args:
        name: As in the backend's description.
        options: For its `MakeBackend`.
        lower_as_on_cpu: Primitives, such as "lu", that get JAX's lowering for the CPU in place of the general one.
            "svd", and those that have no general one, always do.

    Raises:
        ValueError: The name is taken, or the library is not of the kit.
        OSError: It cannot be loaded.
    """
    if xla_bridge.is_known_platform(name):
        raise ValueError(f"JAX has a platform {name} already")
    if xla_bridge.backends_are_initialized():
        raise RuntimeError(f"it is too late for the platform {name}: JAX has started its platforms")
    library = os.path.abspath(library)
    handlers = Handlers(library)
    handlers.register(_jax_callbacks.TARGET, {"execute": handlers.wrap(_jax_callbacks.handle)})
    _add_lapack(handlers)
    _handlers_by_platform[name] = handlers
    _add_lowerings(name, lower_as_on_cpu)
    _accept_handlers(name, handlers)
    _patch_jax()
    mlir._platforms_with_donation.append(name)

    # A program that does not ask for the platform hears nothing of it, not even of a failure to start.
    xla_bridge._nonexperimental_plugins.add(name)
    xla_bridge.register_plugin(name, priority=_BELOW_THE_CPU, library_path=library, options=options)
    xla_bridge._backend_factories[name].fail_quietly = True

    # JAX gives a callback its arguments as arrays of the CPU.
    chosen = (jax.config.jax_platforms or "").split(",")
    if name in chosen and "cpu" not in chosen:
        jax.config.update("jax_platforms", ",".join([*chosen, "cpu"]))
