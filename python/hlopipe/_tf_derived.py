"""Gives the ops that TensorFlow derives from an op, its gradient and its vectorized form, the hints of that op.

They are made in a scope of those hints, inside the scopes of whoever asked for them. The gradient of a call, a branch
or a loop is such an op again, and its body is derived op by op.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import backprop, execute, record
from tensorflow.python.ops import gradients_util

from hlopipe._tf_scopes import ATTR, Hints, hints_of, within, wrap


def install() -> None:
    # tf.gradients, which also serves a tape inside functions and control flow, and tf.vectorized_map.
    wrap(tf.Graph, "_original_op", _derive_from)
    wrap(gradients_util, "_MultiDeviceAddN", _add_up)
    # A tape keeps no op, but only its attributes or else a function.
    wrap(execute, "record_gradient", _record_attributes)
    wrap(record, "record_operation", _record_function)
    wrap(record, "record_operation_backprop_only", _record_function)
    pywrap_tfe.TFE_Py_RegisterGradientFunction(_recorded_gradient)
    add_up = functools.partial(_add_up, backprop._default_vspace.aggregate_fn)
    pywrap_tfe.TFE_Py_RegisterVSpace(backprop._default_vspace._replace(aggregate_fn=add_up))


def _source_hints(tensor: Any) -> Hints:
    return hints_of(getattr(tensor, "op", None))  # An eager tensor has none.


@contextlib.contextmanager
def _derive_from(original: Any, graph: Any, op: Any) -> Iterator[None]:
    with original(graph, op), within(hints_of(op)):
        yield


def _add_up(original: Any, terms: Sequence[Any], *more: Any) -> Any:
    """The sum of the gradients of a tensor that is used twice belongs to no one op. It gets what its terms agree on."""
    first, *others = map(_source_hints, terms)
    with within({key: value for key, value in first.items() if all(own.get(key) == value for own in others)}):
        return original(terms, *more)


def _record_attributes(original: Any, op_name: str, inputs: Any, attrs: Any, outputs: Sequence[Any]) -> None:
    hints = _source_hints(outputs[0]) if outputs else {}
    original(op_name, inputs, (*(attrs or ()), ATTR, tuple(hints.items())) if hints else attrs, outputs)


def _recorded_gradient(op_name: str, attrs: Any, *more: Any) -> Any:
    with within(dict(attrs[-1]) if attrs and attrs[-2] == ATTR else {}):
        return backprop._gradient_function(op_name, attrs, *more)


def _record_function(
    original: Any,
    op_type: str,
    output_tensors: Any,
    input_tensors: Any,
    backward_function: Any,
    *args: Any,
    **kwargs: Any,
) -> None:
    hints = _source_hints(output_tensors[0]) if output_tensors else {}

    def backward(*gradients: Any) -> Any:
        with within(hints):
            return backward_function(*gradients)

    original(op_type, output_tensors, input_tensors, backward if hints else backward_function, *args, **kwargs)
