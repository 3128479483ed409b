"""What the sweep makes of the cases: other element types, empty operands, other attributes, and awkward values."""

import copy
import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from kernels_case import INF, NAN, Case, Operand, bf16, c64, c128, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from kernels_running import np, op_registry, tf

FLOATS = (f16, bf16, f32, f64)
INTEGERS = (i8, i16, i32, i64, u8, u16, u32, u64)
TYPES = (*FLOATS, c64, c128, *INTEGERS, "bool")

Replacement = Callable[[Operand], Operand]


def numpy_type(dtype: str) -> Any:
    return tf.as_dtype(dtype).as_numpy_dtype


def operands_of(item: Any) -> list[Operand]:
    if isinstance(item, Case):
        return operands_of(item.operands)
    if isinstance(item, tuple):
        return [operand for element in item for operand in operands_of(element)]
    return [item] if isinstance(item, Operand) else []


def retyped(operand: Operand, dtype: str) -> Operand:
    def draw(rng: Any) -> Any:
        values = np.asarray(operand.draw(rng))
        if dtype in (c64, c128):
            return values + 1j * rng.uniform(-1, 1, values.shape)
        if dtype == "bool":
            return values > 0
        if dtype in INTEGERS and operand.dtype in FLOATS:
            values = np.ceil(np.nan_to_num(values).clip(-30, 30) * 3)
        return np.abs(values) if dtype.startswith("u") else values

    return Operand(draw, dtype, operand.constant)


def retyping(chosen: list[Operand], dtype: str) -> Replacement:
    return lambda operand: retyped(operand, dtype) if operand in chosen else operand


def emptying(size: int) -> Replacement:
    """Every dimension of that size becomes empty."""

    def emptied(operand: Operand) -> Operand:
        def draw(rng: Any) -> Any:
            values = np.asarray(operand.draw(rng))
            return values[tuple(slice(0 if dim == size else None) for dim in values.shape)]

        return dataclasses.replace(operand, draw=draw)

    return emptied


def variants(case: Case) -> Iterator[tuple[str, list[Replacement]]]:
    """Names each variant of a case, with ways to make it. The first way that TensorFlow accepts counts."""
    operands = operands_of(case)
    for original, others in ((f32, TYPES), (c64, (c128,)), (i32, INTEGERS)):
        chosen = [operand for operand in operands if operand.dtype == original]
        for dtype in others:
            if chosen and dtype != original:
                # In some ops only the first operand's type is free.
                ways = [chosen, chosen[:1]] if len(chosen) > 1 and isinstance(case.build, str) else [chosen]
                yield dtype, [retyping(way, dtype) for way in ways]
    rng = np.random.default_rng(0)
    for size in sorted({dim for operand in operands for dim in np.shape(operand.draw(rng))} - {0}):
        yield f"empty{size}", [emptying(size)]


def other_values(signature: Any, attr: Any, value: Any) -> list[tuple[str, Any]]:
    """For one attribute of a node: values to try, each after its field of `AttrValue`."""
    allowed = attr.allowed_values.list
    if attr.type == "type":
        follows_inputs = any(arg.type_attr == attr.name for arg in signature.input_arg)
        dtypes = [] if follows_inputs else [dtype for dtype in allowed.type if tf.as_dtype(dtype).name in TYPES]
        return [("type", dtype) for dtype in dtypes if dtype != value.type]
    if attr.type == "list(int)" and len(value.list.i) > 1:
        first, second, *rest = value.list.i
        return [("list", {"i": [first, second + 1, *rest]})]
    return {
        "bool": [("b", not value.b)],
        "float": [("f", value.f * 1.5 + 0.25)],
        "int": [("i", value.i + 1), ("i", value.i - 1)],
        "string": [("s", text) for text in allowed.s if text != value.s],
    }.get(attr.type, [])


def attribute_variants(graph: Any) -> Iterator[tuple[str, Any]]:
    """Copies of the graph in which one attribute differs, in the first node of an op. A kernel must not ignore it."""
    graph_def = graph.as_graph_def()
    firsts = {node.op: index for index, node in reversed(list(enumerate(graph_def.node)))}
    for op_type, index in sorted(firsts.items()):
        signature = op_registry.get(op_type)
        counts = {arg.number_attr for arg in (*signature.input_arg, *signature.output_arg)}
        for attr in signature.attr:
            if attr.name in counts:
                continue
            value = graph_def.node[index].attr.get(attr.name, attr.default_value)
            for number, (field, other) in enumerate(other_values(signature, attr, value)):
                edited = copy.deepcopy(graph_def)
                edited.node[index].attr[attr.name].CopyFrom(type(value)(**{field: other}))
                yield f"{op_type}.{attr.name}=other{number}", edited


def sprinkled(values: Any, choices: list[Any], share: float, rng: Any) -> Any:
    """With about that share of the elements, and at least one, replaced."""
    result = values.copy()
    if values.size > 0:
        places = rng.choice(values.size, max(1, int(values.size * share)), replace=False)
        result.flat[places] = np.array(choices, values.dtype)[rng.integers(len(choices), size=len(places))]
    return result


def awkward_feeds(feeds: dict[str, Any], rng: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Feeds of the same types and shapes, each with the name of what is awkward about it."""
    yield "plain", feeds
    floats = [name for name, values in feeds.items() if values.dtype.name in (*FLOATS, c64, c128)]
    for choices in ([0.0, 1.0, -1.0, 2.0, 0.5], [0.0, 1.0]):
        yield "ties", feeds | {name: sprinkled(feeds[name], choices, 1, rng) for name in floats}
    yield "zeros", feeds | {name: sprinkled(feeds[name], [0.0, -0.0], 1, rng) for name in floats}
    for name, values in feeds.items():
        kinds: list[tuple[str, list[Any], float]] = []
        if values.dtype.name in FLOATS:
            kinds = [("infinities", [INF, -INF], 0.1), ("infinities", [-INF], 0.8), ("infinities", [INF], 0.5)]
            kinds += [("nans", [NAN], 0.2)]
        elif values.dtype.name in (c64, c128):
            kinds = [("nans", [complex(NAN, 1), complex(1, NAN)], 0.2)]
        elif values.dtype.name in INTEGERS:
            least, most = np.iinfo(values.dtype).min, np.iinfo(values.dtype).max
            kinds = [("extremes", [least, most], 0.5), ("strays", [100], 0), ("strays", [max(least, -1)], 0)]
        for kind, choices, share in kinds:
            yield f"{kind} in {name.removesuffix(':0')}", feeds | {name: sprinkled(values, choices, share, rng)}


def landmarks(dtype: str, few: bool) -> Any:
    """The values at which elementwise functions change their ways. None is subnormal: TensorFlow flushes those."""
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [least, least + 1, -7, -2, -1, 0, 1, 2, 3, 7, 64, most - 1, most]
        return np.array(sorted({value for value in values if value >= least}), dtype)
    if dtype in (c64, c128):
        parts = [0.0, -0.0, 1, -2] if few else [0.0, -0.0, 1e-5, 0.5, 1, -1, 2, -2, 30, -100]
        return np.array([complex(real, imaginary) for real in parts for imaginary in parts], dtype)
    huge = {f16: 6e4, f64: 1e300}.get(dtype, 1e38)
    magnitudes = [0.0, 0.5, 1, 2, 3, 6, huge, INF] + (
        [] if few else [10 / huge, 1e-4, 1.5, 2.5, 10.75, 80, 89, 200, 1e4]
    )
    return np.array([*magnitudes, *(-float(value) for value in magnitudes), NAN]).astype(numpy_type(dtype))


def grid(dtype: str, arity: int) -> list[Any]:
    """Operands that hold every combination of the landmarks."""
    values = landmarks(dtype, few=arity > 1)
    if arity > 2:
        values = values[::2]
    return list(np.array(list(itertools.product(values, repeat=arity)), values.dtype).T)
