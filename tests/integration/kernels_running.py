"""Makes graphs of the cases, runs them in TensorFlow and in hlo-run, and compares the results."""

import collections
import dataclasses
import importlib
import pathlib
import subprocess
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from kernels_case import Case, Operand

np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")
op_library: Any = importlib.import_module("tensorflow.python.framework.op_def_library")
op_registry: Any = importlib.import_module("tensorflow.python.framework.op_def_registry")

# How TensorFlow refuses a graph or its inputs.
REFUSALS = (tf.errors.OpError, TypeError, ValueError)

PASSES = ("--passes=none", "--passes=default")

# Relative and absolute, by the type of the result.
TOLERANCES = {
    "bfloat16": (3e-2, 3e-2),
    "float16": (5e-3, 5e-3),
    "float32": (1e-4, 1e-5),
    "complex64": (1e-4, 1e-5),
    "float64": (1e-9, 1e-10),
    "complex128": (1e-9, 1e-10),
}


@dataclasses.dataclass
class Built:
    """A case as a graph."""

    name: str
    case: Case
    graph: Any
    feeds: dict[str, Any]
    fetches: list[str]


def all_cases() -> Iterator[tuple[str, Case]]:
    """Names each case after its table, its op and its place among that op's cases."""
    for path in sorted(pathlib.Path(__file__).parent.glob("kernels_*_cases.py")):
        table = path.stem.removeprefix("kernels_").removesuffix("_cases")
        counts: collections.Counter[str] = collections.Counter()
        for case in importlib.import_module(path.stem).cases():
            kind = case.build if isinstance(case.build, str) else case.build.__name__.strip("<>")
            counts[kind] += 1
            yield f"{table}.{kind}.{counts[kind]}", case


def add_nodes(case: Case, operands: list[Any]) -> list[Any]:
    if isinstance(case.build, str):
        signature = op_registry.get(case.build)
        inputs = dict(zip((arg.name for arg in signature.input_arg), operands, strict=True))
        inferred = {
            name for arg in signature.input_arg for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)
        }
        defaults = {attr.name: None for attr in signature.attr if attr.name not in inferred}
        outputs = op_library.apply_op(case.build, name=case.build.lstrip("_"), **inputs, **(defaults | case.attrs))
    else:
        outputs = case.build(tf, *operands)
    return list(tf.nest.flatten(outputs)[: case.fetch])


def build(name: str, case: Case, replace: Callable[[Operand], Operand] = lambda operand: operand) -> Built:
    """The case's graph, with what `replace` makes of each operand."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    feeds: dict[str, Any] = {}
    tensors: dict[Operand | Case, Any] = {}

    def draw(operand: Operand) -> Any:
        value = np.asarray(operand.draw(rng)).astype(tf.as_dtype(operand.dtype).as_numpy_dtype)
        if operand.constant:
            return tf.constant(value)
        tensor = tf.compat.v1.placeholder(operand.dtype, value.shape, f"x{len(feeds)}")
        feeds[tensor.name] = value
        return tensor

    def materialize(item: Any) -> Any:
        if isinstance(item, tuple):
            return [materialize(element) for element in item]
        if not isinstance(item, Operand | Case):
            return item
        if item not in tensors:
            tensors[item] = (
                draw(replace(item)) if isinstance(item, Operand) else add_nodes(item, materialize(item.operands))[0]
            )
        return tensors[item]

    with tf.Graph().as_default() as graph:
        outputs = add_nodes(case, materialize(case.operands))
    return Built(name, case, graph, feeds, [tensor.name for tensor in outputs])


def rebuilt(built: Built, graph_def: Any) -> Built:
    """With an edited copy of its graph."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    return dataclasses.replace(built, graph=graph)


def plain_session(graph: Any) -> Any:
    """Runs each node's own kernel: nothing is rewritten."""
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf.compat.v1.Session(graph=graph, config=config)


def run_tensorflow(built: Built) -> list[Any]:
    if built.case.jit:
        imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(built.graph.as_graph_def(), name=""), [])
        pruned = imported.prune(list(built.feeds), built.fetches)
        compiled = tf.function(lambda *args: pruned(*args), jit_compile=True, autograph=False)
        return [np.asarray(value) for value in compiled(*map(tf.constant, built.feeds.values()))]
    with plain_session(built.graph) as session:
        return [np.asarray(value) for value in session.run(built.fetches, built.feeds)]


def write_program(folder: pathlib.Path, graph_def: Any, feeds: dict[str, Any], fetches: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "graph.pb").write_bytes(graph_def.SerializeToString())
    np.savez(folder / "inputs.npz", *feeds.values())
    flags = [f"--feed={name.removesuffix(':0')}" for name in feeds] + [f"--fetch={name}" for name in fetches]
    (folder / "flags").write_text(" ".join(flags))


def run_program(hlo_run: str, folder: pathlib.Path, passes: str) -> list[Any] | str:
    """The results of what `write_program` left in the folder, or the error."""
    files = [str(folder / "graph.pb"), f"--inputs={folder}/inputs.npz", f"--outputs={folder}/outputs.npz"]
    flags = (folder / "flags").read_text().split()
    result = subprocess.run([hlo_run, *files, *flags, passes], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return f"exit code {result.returncode}: {result.stderr.strip()}"
    with np.load(folder / "outputs.npz") as outputs:
        arrays = [outputs[f"arr_{index}"] for index in range(len(outputs))]
    return [array.view(tf.bfloat16.as_numpy_dtype) if array.dtype.kind == "V" else array for array in arrays]


def widened(values: Any) -> Any:
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)


def misfit(got: Any, want: Any) -> str | None:
    if (got.dtype, got.shape) == (want.dtype, want.shape):
        return None
    return f"got {got.dtype}{list(got.shape)}, want {want.dtype}{list(want.shape)}"


def differs(got: Any, want: Any, tolerance: float | None) -> Any:
    """For each element, whether it is wrong."""
    if want.dtype.name not in TOLERANCES:
        return got != want
    rtol, atol = TOLERANCES[want.dtype.name] if tolerance is None else (tolerance, tolerance)
    return ~np.isclose(widened(got), widened(want), rtol, atol, equal_nan=True)
