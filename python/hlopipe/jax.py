"""Runs hlopipe's passes inside XLA, on everything that JAX compiles. It needs jaxlib 0.10.2 or later.

    with hlopipe.jax.register("default", on_module=print):
        jax.jit(f)(x)

XLA offers a module just before it schedules it: after it has fused, assigned layouts and inserted the copies that let
loops and updates overwrite their operands. So passes change no layout, and add the copies that keep this safe.

`register_plugin` instead gives JAX a whole platform, in which XLA has no part.
"""

from __future__ import annotations

import threading
import uuid
import warnings
from collections.abc import Callable, Sequence

import jax
from jax.experimental.compilation_cache import compilation_cache
from jax.extend import xla

from hlopipe._compile import Numerics, Passes, Policies, pass_options
from hlopipe._jax_plugin import register_plugin
from hlopipe._library import Options
from hlopipe._module import Module, read

__all__ = ["Registration", "register", "register_plugin"]

_CACHE_FLAG = "jax_enable_compilation_cache"
# XLA used to forget the donations of a module that it got back. This is the first release that is sure to have the fix.
_KEEPS_DONATIONS = jax.__version_info__ >= (0, 12)


class _Caches:
    """JAX's caches do not know of transformations: they would skip the passes, or keep their results for later."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._registrations = 0
        self._was_enabled = False

    def count(self, change: int) -> None:
        """Clears those in memory, and keeps the persistent one off while there are registrations."""
        with self._lock:
            if self._registrations == 0:
                self._was_enabled = getattr(jax.config, _CACHE_FLAG)
            self._registrations += change
            jax.config.update(_CACHE_FLAG, self._was_enabled and self._registrations == 0)
            compilation_cache.reset_cache()
            jax.clear_caches()


_caches = _Caches()


class Registration:
    """Passes that XLA runs until `unregister` is called, or until the end of a `with` block."""

    def __init__(self, transform: Callable[[bytes], bytes | None], platforms: str | Sequence[str] | None) -> None:
        self._name = f"hlopipe-{uuid.uuid4().hex}"
        self._platforms = platforms
        self._transforms = [transform]  # Popping is atomic.
        xla.register_hlo_module_transformation(self._run, name=self._name, platforms=platforms)
        _caches.count(+1)

    def unregister(self) -> None:
        """Functions are compiled anew, without the passes. A second call does nothing."""
        try:
            self._transforms.pop()
        except IndexError:
            return
        xla.clear_hlo_module_transformation(self._name, platforms=self._platforms)
        _caches.count(-1)

    def __enter__(self) -> Registration:
        return self

    def __exit__(self, *exception: object) -> None:
        self.unregister()

    def _run(self, proto: bytes) -> bytes | None:
        # JAX gives a backend that starts later even those transformations that were cleared.
        return next((transform(proto) for transform in self._transforms), None)


def _without_donations(module: Module, proto: bytes, options: Options) -> tuple[Module, bytes]:
    """Else the program could overwrite an argument that its caller still owns."""
    module = module._optimized(options)
    dropped = module.to_proto()
    if dropped != proto:
        warnings.warn(
            f"{module.name}: with JAX {jax.__version__}, a function that passes have changed does not reuse the memory "
            "of its donated arguments",
            stacklevel=1,
        )
    return module, dropped


def register(
    passes: Passes = "default",
    *,
    policies: Policies | None = None,
    numerics: Numerics = "default",
    timeout: float | None = None,
    platforms: str | Sequence[str] | None = None,
    on_module: Callable[[Module], object] | None = None,
) -> Registration:
    """Has XLA run passes on each module that it compiles from now on, for any thread.

    Functions that were compiled before are compiled again. An error of hlopipe's fails that compilation.

    Args:
        passes: These and the next three are as for `hlopipe.optimize`. The timeout is for each module.
        platforms: Such as "cpu". By default all.
        on_module: Gets each module as the passes leave it, with its audit, on the thread that compiles it.

    Raises:
        Error: An option is wrong.
    """

    def make_options(pipeline: Passes = passes) -> Options:
        options = pass_options(pipeline, policies, numerics, timeout)
        options.set("in-place", True)
        options.set("allow-unknown", True)
        return options

    def transform(proto: bytes) -> bytes | None:
        options = make_options()
        module = read(proto, options)
        before = module.to_proto()
        module = module._optimized(options)
        options.warn()
        after = module.to_proto()
        is_changed = after != before
        if is_changed and not _KEEPS_DONATIONS:
            module, after = _without_donations(module, after, make_options("drop-donations"))
        if on_module is not None:
            on_module(module)
        return after if is_changed else None

    make_options()  # Reports a mistake now.
    return Registration(transform, platforms)
