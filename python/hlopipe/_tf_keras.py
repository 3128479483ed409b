"""Has Keras layers run in the scopes in which they were built.

Building a model makes no op: those come later, when it is called. So a layer remembers the scopes around its
constructor, and each node of a functional model those in which its layer was applied.
"""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import keras
import tensorflow as tf
from keras.src.ops.symbolic_arguments import SymbolicArguments

from hlopipe import _tf_scopes
from hlopipe._tf_scopes import Hints, merged, within, wrap

T = TypeVar("T")


class _Notes(Generic[T]):
    """A value for each object, while that lives. It goes by identity: a user's layer may define `==`, and no hash."""

    def __init__(self) -> None:
        self._by_id: dict[int, T] = {}

    def get(self, owner: Any, default: T) -> T:
        return self._by_id.get(id(owner), default)

    def __setitem__(self, owner: Any, value: T) -> None:
        if id(owner) not in self._by_id:
            weakref.finalize(owner, self._by_id.pop, id(owner), None)
        self._by_id[id(owner)] = value


# Not attributes, since Keras would track and save those. Where they differ, a later table wins.
_made_in = _Notes[list[Hints]]()  # By layer.
_applied_in = _Notes[Hints]()  # By the arguments of a node.
_tags = _Notes[Hints]()  # By layer.


class _ThreadState(threading.local):
    def __init__(self) -> None:
        # So many of the thread's scopes are around a call. What Keras builds on the way must not remember those.
        self.passing_scopes = 0
        # Those of the node whose layer a functional model calls next.
        self.node_hints: Hints = {}


_state = _ThreadState()


def install() -> None:
    wrap(keras.Layer, "__init__", _construct)
    wrap(keras.Layer, "__call__", _call)
    wrap(keras.Operation, "__call__", _call_unless_layer)
    wrap(keras.Operation, "symbolic_call", _call_unless_layer)
    wrap(keras.layers.Bidirectional, "__init__", _construct_both_ways)
    wrap(keras.layers.TimeDistributed, "call", _call_for_each_time)
    wrap(keras.Sequential, "add", _add)
    wrap(keras.Sequential, "_maybe_rebuild", _rebuild)
    wrap(keras.Function, "_run_through_graph", _run_nodes)
    wrap(SymbolicArguments, "fill_in", _begin_node)


def tag(layer: Any, hints: Hints) -> None:
    if not isinstance(layer, keras.Layer):
        raise TypeError(f"tag takes a Keras layer or model, not a {type(layer).__name__}")
    _tags[layer] = merged([_tags.get(layer, {}), hints])
    _tf_scopes.outdate_traces()


def _hints_to_run(layer: Any, node_hints: Hints) -> Hints:
    return merged([*_made_in.get(layer, []), node_hints, _tags.get(layer, {})])


def _new_scopes(layer: Any) -> list[Hints]:
    """The scopes in which the user is building, but for those that the layer has already."""
    graph, known = tf.compat.v1.get_default_graph(), _made_in.get(layer, [])
    scopes = _tf_scopes.state.scopes[_state.passing_scopes :]
    return [scope.hints for scope in scopes if scope.graph is graph and all(scope.hints is not own for own in known)]


def _remember_scopes(layer: Any) -> None:
    if scopes := _new_scopes(layer):
        _made_in[layer] = scopes + _made_in.get(layer, [])


@contextlib.contextmanager
def _scopes_only_pass() -> Iterator[None]:
    outer, _state.passing_scopes = _state.passing_scopes, len(_tf_scopes.state.scopes)
    try:
        yield
    finally:
        _state.passing_scopes = outer


def _construct(original: Any, layer: Any, /, *args: Any, **kwargs: Any) -> None:
    original(layer, *args, **kwargs)
    # These two only collect layers, which may be from outside the scope.
    if not isinstance(layer, keras.Function | keras.Sequential):
        _remember_scopes(layer)


def _construct_both_ways(original: Any, wrapper: Any, /, layer: Any, *args: Any, **kwargs: Any) -> None:
    """`Bidirectional` runs copies of its layer, unless it is given another for the way back."""
    original(wrapper, layer, *args, **kwargs)
    given = (*args, *kwargs.values())
    for copy in wrapper.forward_layer, wrapper.backward_layer:
        if any(copy is argument for argument in given):
            continue
        for source, target in zip(layer._flatten_layers(), copy._flatten_layers(), strict=False):
            _made_in[target] = _made_in.get(target, []) + _made_in.get(source, [])
            _tags[target] = _tags.get(source, {})


def _add(original: Any, model: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    original(model, layer, *args, **kwargs)
    _remember_scopes(model._layers[-1])


def _rebuild(original: Any, model: Any) -> None:
    """Adding one layer applies all the earlier ones anew."""
    with _scopes_only_pass():
        original(model)


def _call(original: Any, operation: Any, /, *args: Any, **kwargs: Any) -> Any:
    node_hints, _state.node_hints = _state.node_hints, {}
    applied_in = merged([*_new_scopes(operation), node_hints])
    nodes = getattr(operation, "_inbound_nodes", [])
    earlier_nodes = len(nodes)
    with within(_hints_to_run(operation, node_hints)), _scopes_only_pass():
        result = original(operation, *args, **kwargs)
    if applied_in:
        for node in nodes[earlier_nodes:]:
            _applied_in[node.arguments] = applied_in
    return result


def _call_unless_layer(original: Any, operation: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For the likes of `keras.ops.matmul`. A layer comes here from its own `__call__`."""
    if isinstance(operation, keras.Layer):
        return original(operation, *args, **kwargs)
    return _call(original, operation, *args, **kwargs)


def _call_for_each_time(original: Any, wrapper: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`TimeDistributed` runs its layer without the layer's `__call__`."""
    with within(_hints_to_run(wrapper.layer, {})):
        return original(wrapper, *args, **kwargs)


def _begin_node(original: Any, arguments: Any, tensors: Any) -> Any:
    _state.node_hints = _applied_in.get(arguments, {})
    return original(arguments, tensors)


def _run_nodes(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return original(*args, **kwargs)
    finally:
        _state.node_hints = {}  # Inferring shapes calls no layer, which would have taken them.
