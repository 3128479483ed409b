"""Tags TensorFlow ops with frontend attributes as they are created.

@tf.function
def layer(x):
    with hlopipe.tensorflow.frontend_attributes(layer="3", unit="vector"):
        with hlopipe.tensorflow.frontend_attributes(unit="matrix"):
            y = x @ weights  # layer="3", unit="matrix"
        return tf.nn.relu(y)  # layer="3", unit="vector"
"""

from __future__ import annotations

import dataclasses
import functools
import re
import threading
import weakref
from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context

__all__ = ["frontend_attributes"]

_ATTR = "_XlaFrontendAttributes"
_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")


@dataclasses.dataclass
class _Scope:
    attributes: dict[str, bytes]
    graph: Any  # The default graph when it was entered.
    is_eager: bool

    def covers(self, graph: Any) -> bool:
        if graph is self.graph:
            return True
        if not graph.building_function:
            return not self.graph.building_function
        # A function that a graph calls gets the scope from that call. One that is called eagerly has no such node.
        return self.is_eager and graph.outer_graph is self.graph


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.scopes: list[_Scope] = []


_state = _ThreadState()


class frontend_attributes:
    """A context manager that gives these attributes to the ops that this thread adds to a graph meanwhile.

    Scopes nest key by key, and the inner value wins. Calls, branches and loops are tagged, and lowering hands their
    attributes to the ops of their bodies; so one traced function may be called in several scopes. Eager ops are left
    alone. Values that are numbers or bools become "3" and "true".
    """

    def __init__(self, attributes: Mapping[str, str | int] | None = None, /, **more: str | int) -> None:
        self._attributes = {key: _value(key, value) for key, value in {**(attributes or {}), **more}.items()}

    def __enter__(self) -> None:
        scope = _Scope(self._attributes, tf.compat.v1.get_default_graph(), tf.executing_eagerly())
        _watch(scope.graph)
        if not _state.scopes:
            # For graphs that begin inside the scope. TensorFlow keeps these callbacks for each thread.
            context.context().add_op_callback(_watch_new_graph)
        _state.scopes.append(scope)

    def __exit__(self, *exception: object) -> None:
        _state.scopes.pop()
        if not _state.scopes:
            context.context().remove_op_callback(_watch_new_graph)


def _value(key: str, value: str | int) -> bytes:
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise ValueError(f"the key {key!r} does not match {_KEY.pattern}")
    if not isinstance(value, str | int):
        raise TypeError(f"the value of {key} is a {type(value).__name__}, not a string, an int or a bool")
    return (str(value).lower() if isinstance(value, bool) else str(value)).encode()


def _watch(graph: Any) -> None:
    """Has the graph ask for the attributes of each new op, from now on: other threads may have scopes in it too."""
    if _ATTR not in graph._attr_scope_map:
        # A new dict, since another thread may be looping over the old one.
        ask = functools.partial(_attr_value, weakref.ref(graph))
        graph._attr_scope_map = {**graph._attr_scope_map, _ATTR: ask}


def _watch_new_graph(*details: object, op_name: str | None = None, graph: Any = None) -> None:
    """Is called after an op was made, so that one is tagged here."""
    if graph is None or _ATTR in graph._attr_scope_map:
        return
    _watch(graph)
    op = graph.get_operations()[-1]
    value = _attr_value(weakref.ref(graph), op.node_def)
    if value is not None and _ATTR not in op.node_def.attr:
        op._set_attr(_ATTR, value)


def _attr_value(graph_reference: weakref.ref[Any], node: Any) -> Any:
    """What the thread's scopes give to a new node of the graph, or None."""
    graph = graph_reference()
    if graph is None or (graph.building_function and node.op == "Placeholder"):  # An argument, or a capture.
        return None
    attributes: dict[str, bytes] = {}
    for scope in _state.scopes:
        if scope.covers(graph):
            attributes.update(scope.attributes)
    if not attributes:
        return None
    entries = (_field(1, _field(1, key.encode()) + _field(2, value)) for key, value in sorted(attributes.items()))
    return tf.compat.v1.AttrValue(s=b"".join(entries))


def _field(number: int, payload: bytes) -> bytes:
    """A field of a protocol buffer that holds a string or a message."""
    head, size = [number << 3 | 2], len(payload)
    while size >= 0x80:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + payload
