"""NumPy's arrays on their way to and from the library, which takes and gives an .npz archive."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from hlopipe._module import Shape

_KINDS = {"s": "int", "u": "uint", "f": "float", "bf": "bfloat", "c": "complex"}


def _dtype(element_type: str) -> Any:
    parts = re.fullmatch(r"([a-z]+)(\d+)(.*)", element_type)
    if parts is None:
        return np.dtype(bool)
    kind, bits, rest = parts.groups()
    name = f"{_KINDS[kind]}{bits}{'_' if rest else ''}{rest}"
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, name))


def _is_array(shape: Shape) -> bool:
    return shape.element_type not in ("tuple", "token", "opaque", "buffer")


def _arrays_in(shapes: Sequence[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        yield from [shape] if _is_array(shape) else _arrays_in(shape.elements)


def from_bytes(elements: bytes, shape: Shape) -> Any:
    return np.frombuffer(elements, _dtype(shape.element_type)).reshape(shape.dimensions)


def pack(values: Sequence[Any], parameters: Sequence[Shape]) -> bytes:
    shapes = list(_arrays_in(parameters))
    if len(values) != len(shapes):
        raise TypeError(f"the module takes {len(shapes)} arrays, not {len(values)}")
    arrays = []
    for index, (value, shape) in enumerate(zip(values, shapes, strict=True)):
        dtype, array = _dtype(shape.element_type), np.asarray(value)
        # Python's own numbers have no width, and take the parameter's.
        if not hasattr(value, "dtype") and (array.size == 0 or np.can_cast(array.dtype, _widest(shape), "same_kind")):
            array = np.asarray(value, dtype)
        if array.dtype.newbyteorder("=") != dtype:
            raise TypeError(f"argument {index} is of {array.dtype}, but the module takes {shape}")
        arrays.append(array.view(f"V{dtype.itemsize}") if dtype.type.__module__ == "ml_dtypes" else array)
    archive = io.BytesIO()
    np.savez(archive, *arrays)
    return archive.getvalue()


def _widest(shape: Shape) -> type:
    return {"p": bool, "s": int, "u": int, "c": complex}.get(shape.element_type[0], float)


def unpack(data: bytes, result: Shape) -> Any:
    with np.load(io.BytesIO(data)) as archive:
        arrays = iter(archive.values())

        def value_of(shape: Shape) -> Any:
            if _is_array(shape):
                return next(arrays).view(_dtype(shape.element_type))
            return tuple(map(value_of, shape.elements)) if shape.element_type == "tuple" else None

        return value_of(result)
