"""The scopes of each thread, and how their hints get onto new TensorFlow ops."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.compiler.xla.xla_data_pb2 import FrontendAttributes
from tensorflow.python.eager import context
from tensorflow.python.eager.polymorphic_function import function_context

ATTR = "_XlaFrontendAttributes"

Hints = dict[str, str]


@dataclasses.dataclass
class Scope:
    hints: Hints
    graph: Any  # The default graph when it was entered.
    is_eager: bool

    def covers(self, graph: Any) -> bool:
        if graph is self.graph:
            return True
        if not graph.building_function:
            return not self.graph.building_function
        # A function that a graph calls gets the scope from that call. One that is called eagerly has no such node. The
        # gradient of a function is cached with it, whatever the scope, and has the function's own hints.
        is_gradient = graph.name.startswith(("__forward_", "__backward_"))
        return self.is_eager and graph.outer_graph is self.graph and not is_gradient


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.scopes: list[Scope] = []


state = _ThreadState()
# How often `outdate_traces` has been called.
_generation = 0


def install() -> None:
    wrap(function_context, "make_function_context", _key_of_trace)


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a function or a method by `wrapper`, which gets the original before the arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    # Keras asks for the arguments of constructors in a way that does not look through wrappers.
    wrapped.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
    setattr(owner, name, wrapped)


def merged(layers: Iterable[Hints]) -> Hints:
    """The later value wins."""
    return {key: value for hints in layers for key, value in hints.items()}


def hints_of(op: Any) -> Hints:
    """Empty unless it is a tagged op of a graph."""
    if not isinstance(op, tf.Operation):
        return {}
    try:
        return dict(FrontendAttributes.FromString(op.get_attr(ATTR)).map)
    except ValueError:  # It has no such attribute.
        return {}


def enter(hints: Hints) -> None:
    graph = tf.compat.v1.get_default_graph()
    _watch(graph)
    if not graph.building_function and not _covers_new_graphs():
        # For graphs that begin inside the scope. TensorFlow keeps these callbacks for each thread.
        context.context().add_op_callback(_watch_new_graph)
    state.scopes.append(Scope(hints, graph, tf.executing_eagerly()))


def leave(hints: Hints) -> None:
    """Ends the last scope that was entered with these. Generators and coroutines may leave later ones open."""
    last = next(i for i in reversed(range(len(state.scopes))) if state.scopes[i].hints is hints)
    if not state.scopes.pop(last).graph.building_function and not _covers_new_graphs():
        context.context().remove_op_callback(_watch_new_graph)


@contextlib.contextmanager
def within(hints: Hints) -> Iterator[None]:
    if not hints:
        yield
        return
    enter(hints)
    try:
        yield
    finally:
        leave(hints)


def outdate_traces() -> None:
    """No `tf.function` uses a trace that it has now."""
    global _generation
    _generation += 1


def _covers_new_graphs() -> bool:
    return any(not scope.graph.building_function for scope in state.scopes)


def _key_of_trace(original: Any, *args: Any, **kwargs: Any) -> Any:
    """A trace holds the scopes around the eager call that made it, so it serves only calls in the same ones."""
    key = original(*args, **kwargs)
    graph = tf.compat.v1.get_default_graph()
    hints = merged(scope.hints for scope in state.scopes if scope.is_eager and scope.graph is graph)
    if not hints and not _generation:
        return key
    return key._replace(context=(key.context, frozenset(hints.items()), _generation))


def _watch(graph: Any) -> None:
    """Has the graph ask for the attributes of each new op, from now on: other threads may have scopes in it too."""
    if ATTR not in graph._attr_scope_map:
        # A new dict, since another thread may be looping over the old one.
        ask = functools.partial(_attr_value, weakref.ref(graph))
        graph._attr_scope_map = {**graph._attr_scope_map, ATTR: ask}


def _watch_new_graph(*details: object, op_name: str | None = None, graph: Any = None) -> None:
    """Is called after an op was made, so that one is tagged here."""
    if graph is None or ATTR in graph._attr_scope_map:
        return
    _watch(graph)
    op = graph.get_operations()[-1]
    value = _attr_value(weakref.ref(graph), op.node_def)
    if value is not None and ATTR not in op.node_def.attr:
        op._set_attr(ATTR, value)


def _attr_value(graph_reference: weakref.ref[Any], node: Any) -> Any:
    """What the thread's scopes give to a new node of the graph, or None."""
    graph = graph_reference()
    if graph is None or (graph.building_function and node.op == "Placeholder"):  # An argument, or a capture.
        return None
    hints = merged(scope.hints for scope in state.scopes if scope.covers(graph))
    if not hints:
        return None
    return tf.compat.v1.AttrValue(s=FrontendAttributes(map=hints).SerializeToString(deterministic=True))
