"""Tags TensorFlow ops with frontend attributes as they are created.

    @tf.function
    def layer(x):
        with hlopipe.tensorflow.frontend_attributes(layer="3", unit="vector"):
            with hlopipe.tensorflow.frontend_attributes(unit="matrix"):
                y = x @ weights  # layer="3", unit="matrix"
            return tf.nn.relu(y)  # layer="3", unit="vector"

TensorFlow and Keras have no hooks for most of this, so importing the module wraps a few of their functions.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from hlopipe import _tf_derived, _tf_keras, _tf_scopes

__all__ = ["frontend_attributes", "tag"]

_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")

_tf_scopes.install()
_tf_derived.install()
_tf_keras.install()


class frontend_attributes:
    """A context manager that gives these attributes to the ops that this thread adds to a graph meanwhile.

    Scopes nest key by key, and the inner value wins. Calls, branches and loops are tagged, and lowering hands their
    attributes to the ops of their bodies; so one traced function may be called in several scopes. The gradient of an op
    gets the op's attributes, and so does its vectorized form. A Keras layer that is made in the scope, or is applied to
    a model's symbolic tensors there, runs in it later. Eager ops are left alone. Values that are numbers or bools
    become "3" and "true".
    """

    def __init__(self, attributes: Mapping[str, str | int] | None = None, /, **more: str | int) -> None:
        self._hints = _hints(attributes, more)

    def __enter__(self) -> None:
        _tf_scopes.enter(self._hints)

    def __exit__(self, *exception: object) -> None:
        _tf_scopes.leave(self._hints)


def tag(layer: Any, attributes: Mapping[str, str | int] | None = None, /, **more: str | int) -> None:
    """From now on the Keras layer, which may be a whole model, runs in a scope of these attributes.

    They are added to those that it has, and win over them. Each `tf.function` is traced anew when it is next called.
    """
    _tf_keras.tag(layer, _hints(attributes, more))


def _hints(attributes: Mapping[str, str | int] | None, more: Mapping[str, str | int]) -> _tf_scopes.Hints:
    return {key: _value(key, value) for key, value in {**(attributes or {}), **more}.items()}


def _value(key: str, value: str | int) -> str:
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise ValueError(f"the key {key!r} does not match {_KEY.pattern}")
    if not isinstance(value, str | int):
        raise TypeError(f"the value of {key} is a {type(value).__name__}, not a string, an int or a bool")
    return str(value).lower() if isinstance(value, bool) else str(value)
