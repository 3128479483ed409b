"""`optimize` and `lower`: from what users have to a module."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from hlopipe._jax_stages import unwrap
from hlopipe._library import Error, Options, c, check, encode
from hlopipe._module import Module, read, read_file

Passes = str | Sequence[str]
Policies = str | Mapping[str, Literal["keep", "union", "root", "pin", "agree"]]
Numerics = Literal["strict", "default", "fast"]
Target = str | os.PathLike[str] | Mapping[str, Any]


def optimize(
    program: str | bytes | os.PathLike[str] | Module | Any,
    passes: Passes = "default",
    *,
    feeds: Iterable[str] | Mapping[str, Sequence[int]] | Mapping[int, Sequence[int]] = (),
    platform: str | None = None,
    policies: Policies | None = None,
    numerics: Numerics = "default",
    target: Target | None = None,
    without: str | Iterable[str] = (),
    allow_unknown: bool = False,
    timeout: float | None = None,
) -> Module:
    """Runs passes on a program, and returns the result as a new module.

    Args:
        program: HLO or StableHLO text; the bytes of any file that hlo-opt reads, or its `pathlib.Path`; a `Module`; an
            HloModuleProto; an MLIR module; or JAX's `Traced`, `Lowered`, `Compiled` or `Exported`.
        passes: As in "call-inliner,fix(algsimp,cse)", or a list of such. "none" only reads and verifies.
        feeds: The sizes of arguments with symbolic shapes, by name or number, as in {"x": [8, 3]} or {0: [8, 3]}.
        platform: Which of those that JAX exported the program for. By default "cpu", or else the first.
        policies: What each frontend attribute allows when instructions merge, as in {"layer": "union", "*": "root"}.
        numerics: "strict" allows only bit-exact rewrites, "default" also those that reorder one sum or harmlessly
            change the sign of a zero, and "fast" also those that round differently.
        target: The chip to compile for, as the path of its JSON file or as a dict with the same keys. The pass
            "legalize" expands what it lacks.
        without: Opcodes and element types that the chip lacks, as in ["sort", "s64"].
        allow_unknown: Keeps opcodes and fields that hlopipe does not know, and waives XLA's further checks.
        timeout: In seconds.

    Raises:
        Error: The program or an option is wrong. `DeadlineExceeded` or `OutOfMemory` if time or memory ran out.
    """
    options = pass_options(passes, policies, numerics, timeout)
    _set_target(options, target, without)
    options.set("allow-unknown", allow_unknown)
    for feed in _feeds(feeds):
        options.set("feed", feed)
    program = unwrap(program, platform, options)
    module = options.run(lambda: _load(program, options)._optimized(options))
    options.warn()
    return module


def lower(
    model: str | bytes | os.PathLike[str] | Any,
    *,
    feeds: Iterable[Any] | Mapping[str, Sequence[int | str]] = (),
    fetches: Iterable[Any] = (),
    config: str | bytes | os.PathLike[str] | Any | None = None,
    signature: str | None = None,
    variables: Literal["written", "all", "none"] = "written",
    platform: str | None = None,
    passes: Passes = "none",
    policies: Policies | None = None,
    numerics: Numerics = "default",
    target: Target | None = None,
    without: str | Iterable[str] = (),
    timeout: float | None = None,
) -> Module:
    """Lowers a TensorFlow graph to a module with a parameter for each feed, which returns a tuple of the fetches.

    Args:
        model: A GraphDef as bytes, text or a message; the path of one; a SavedModel, loaded or as its folder; a
            `tf.Graph`; a concrete function; or a `tf.function` that has an input signature.
        feeds: Tensors, or "NAME[:OUTPUT][:TYPE][:SIZES]" as in "image:1x224x224x3", or a dict from names to shapes.
            A size may be the bound of a dynamic one, as in "rows:<=64x128" or {"rows": ["<=64", 128]}.
            By default the placeholders, or the inputs of the signature or the function.
        fetches: Tensors, or "NAME[:OUTPUT]". By default those that nothing consumes, or the outputs of the signature or
            the function.
        config: In place of those two, a tf2xla Config as bytes, text, a message or a path.
        signature: Which of a SavedModel's to lower, if not "serving_default", or which of its saved functions.
        variables: Which become parameters after the feeds and results after the fetches, as `Module.variables` lists
            them. The others become constants.
        platform: For a model from jax2tf, as for `optimize`.
        passes: These and the rest are as for `optimize`, except that by default no pass runs.

    Raises:
        Error: The model or an option is wrong. `DeadlineExceeded` or `OutOfMemory` if time or memory ran out.
    """
    options = pass_options(passes, policies, numerics, timeout)
    _set_target(options, target, without)
    owner = model if hasattr(model, "signatures") else None
    if owner is not None:
        model, signature = _signature_of(owner, signature), None
    options.set("variables", variables)
    options.set("signature", signature)
    options.set("platform", platform)
    feed_list, fetch_list = _feeds(feeds), [getattr(fetch, "name", fetch) for fetch in _as_list(fetches)]
    if hasattr(model, "get_concrete_function") or hasattr(model, "captured_inputs"):
        from hlopipe import _tf_function

        model, inputs, outputs = _tf_function.to_graph(model, owner)
        if config is None:
            feed_list, fetch_list = _with_shapes(inputs, feed_list), fetch_list or outputs
    elif hasattr(model, "as_graph_def"):
        model = model.as_graph_def()
    for feed in feed_list:
        options.set("feed", feed)
    for fetch in fetch_list:
        options.set("fetch", fetch)
    if config is not None:
        config = _path_unless_text(config)
        data = Path(config).read_bytes() if isinstance(config, os.PathLike) else _to_bytes(config, "the config")
        check(c.hlopipe_options_set_config(options, data, len(data)))
    module = options.run(lambda: _load(_path_unless_text(model), options)._optimized(options))
    options.warn()
    return module


def pass_options(passes: Passes, policies: Policies | None, numerics: Numerics, timeout: float | None) -> Options:
    if not isinstance(passes, str):
        passes = ",".join(passes) or "none"
    if isinstance(policies, Mapping):
        policies = ",".join(f"{key}={policy}" for key, policy in policies.items())
    options = Options(passes=passes, attr_policy=policies or None, numerics=numerics)
    if timeout is not None:
        check(c.hlopipe_options_set_deadline(options, float(timeout)))
    return options


def _set_target(options: Options, target: Target | None, without: str | Iterable[str]) -> None:
    if isinstance(target, Mapping):
        options.set("target-json", json.dumps(dict(target)))
    elif target is not None:
        options.set("target", os.fspath(target))
    options.set("without", ",".join(_as_list(without)) or None)


def _signature_of(model: Any, name: str | None) -> Any:
    """Chooses among the signatures and the saved functions of a loaded model, as the library does for its folder."""
    functions = {key: value for key, value in vars(model).items() if getattr(value, "concrete_functions", None)}
    choices = {**functions, **model.signatures}
    usable = {key: value for key, value in functions.items() if len(value.concrete_functions) == 1}
    if name is None:
        preferred = model.signatures or usable or functions
        name = next(iter(preferred)) if len(preferred) == 1 else "serving_default"
    if name not in choices:
        raise Error(f"the model has no signature {name!r}; it has {sorted({*usable, *model.signatures})}")
    traces = getattr(choices[name], "concrete_functions", [choices[name]])
    if len(traces) > 1:
        raise Error(f"the function {name!r} has {len(traces)} traces; lower one of its concrete_functions")
    return traces[0]


def _load(source: Any, options: Options) -> Module:
    if isinstance(source, Module):
        return source._clone()
    if isinstance(source, os.PathLike):
        return read_file(os.fsdecode(source), options)
    return read(_to_bytes(source, "a program"), options)


def _to_bytes(source: Any, role: str) -> bytes:
    if isinstance(source, str):
        return encode(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if hasattr(source, "SerializeToString"):
        return bytes(source.SerializeToString())
    hint = "; wrap it in tf.function(..., input_signature=...) and lower that" if callable(source) else ""
    if callable(source) and hasattr(source, "trace"):
        hint = "; give it the function's trace(...) or lower(...)"
    raise TypeError(f"hlopipe cannot read {role} from a {type(source).__name__}{hint}")


def _path_unless_text(source: Any) -> Any:
    """A graph or a config in text has brackets, and is not the name of a file."""
    if isinstance(source, str) and source and (set(source).isdisjoint("{<\n") or os.path.exists(source)):
        return Path(source)
    return source


def _as_list(items: Any) -> list[Any]:
    """A lone name or tensor is a list of one."""
    return [items] if isinstance(items, str) or hasattr(items, "name") else list(items)


def _feeds(feeds: Any) -> list[str]:
    if isinstance(feeds, Mapping):
        return [_feed(str(name), shape) for name, shape in feeds.items()]
    return [feed if isinstance(feed, str) else _tensor_feed(feed) for feed in _as_list(feeds)]


def _feed(name: str, shape: Sequence[int | str]) -> str:
    # Without the output's number, the size 0 would be taken for that.
    return f"{name if ':' in name else name + ':0'}:{'x'.join(map(str, shape)) or 'scalar'}"


def _tensor_feed(tensor: Any) -> str:
    if tensor.shape.is_fully_defined():
        return _feed(tensor.name, tensor.shape.as_list())
    if not tensor.name.endswith(":0"):
        raise ValueError(f"the shape of {tensor.name} is not fully known; give feeds as a dict from names to shapes")
    return str(tensor.name)


def _with_shapes(inputs: list[str], feeds: list[str]) -> list[str]:
    """A function's inputs in their order, as `feeds` describes them where it does, then the remaining feeds."""
    by_node = {feed.partition(":")[0]: feed for feed in feeds}
    return [by_node.pop(name, name) for name in inputs] + list(by_node.values())
