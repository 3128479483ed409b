"""Runs the cases of kernels_test.py on operands with dynamic sizes.

    python kernels_bounds_test.py HLO_RUN [--only REGEX] [--keep FOLDER]

Each operand is fed with padding that would spoil any result that it reached, and the graph cuts it to sizes that are
fed too. A case may be refused for some choices of dynamic dimensions, but never be wrong. Unless STATIC lists it, it
must take one of them.
"""

import argparse
import pathlib
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kernels_running import Built, all_cases, build, differs, misfit, np, run_program, run_tensorflow, tf, write_program

# The cases in which no choice need be taken: their first operand is one matrix, signal, filter or seed, or their op has
# no size rule.
STATIC = re.compile(
    r"Inplace|Matrix|UnravelIndex|Conv2DBackpropInput|Stateless|FFT|Qr|Svd|Eig|_products|Cholesky|Lu\b"
    r"|dynamic\.(Fill|Broadcast\w*Args|ConcatOffset|lambda\.9$)|^(?!array|math|nn|signal|dynamic)"
)

# What docs/lowering.md says may differ: a rank that would follow a size, and some random numbers. And where a search
# ends among NaNs depends on the length of the row.
EXEMPT = re.compile(
    r"array\.(Squeeze|UpperBound)\.1$|math\.(Equal\.3|NotEqual\.2)$|random\.\w*(Shuffle|seeded_loop)"
    # One of its results is a bound.
    r"|dynamic\.resized"
    # These refuse dynamic channels, but in the words for a wrong shape.
    r"|quantized\.(Dequantize\.16|Uniform(Quantize|Dequantize|QuantizedClipByValue)\.2|UniformRequantize\.4)$"
)

# How the lowering refuses a dynamic size. A variable whose first value has one becomes a parameter, unfed here.
REFUSAL = re.compile(r"dynamic (size|shape|count)|must be known at compile time|needs an upper bound|no stored value")

# For each feed that has some, its dynamic dimensions.
Choice = dict[str, list[int]]


def choices(feeds: dict[str, Any]) -> Iterator[Choice]:
    """From most to least dynamic."""
    arrays = [name for name, value in feeds.items() if value.ndim]
    floats = [name for name in arrays if feeds[name].dtype.kind not in "iu"]
    for names in (arrays, floats, arrays[:1]):
        yield {name: list(range(feeds[name].ndim)) for name in names}
    yield {name: list(range(feeds[name].ndim - 1)) for name in arrays[:1]}
    for names in (arrays, floats, arrays[:1]):
        yield {name: [0] for name in names}


def padded(value: Any, dimensions: list[int], extra: int) -> Any:
    poison = {"b": True, "i": 1, "u": 1}.get(value.dtype.kind, np.nan)
    result = np.full([size + extra * (d in dimensions) for d, size in enumerate(value.shape)], poison, value.dtype)
    result[tuple(map(slice, value.shape))] = value
    return result


def with_padding(built: Built, choice: Choice) -> tuple[Any, dict[str, Any]]:
    """The graph and its feeds. Neighbouring operands get different bounds."""
    feeds = {}
    with tf.Graph().as_default() as cuts:
        for index, (name, value) in enumerate(built.feeds.items()):
            dimensions, node = choice.get(name, []), name.removesuffix(":0")
            whole = padded(value, dimensions, 2 + index % 2)
            given = tf.compat.v1.placeholder(value.dtype, whole.shape, f"padded_{node}")
            feeds[given.name] = whole
            with tf.name_scope(f"cut_{node}"):
                sizes: list[Any] = [-1] * value.ndim
                for d in dimensions:
                    sizes[d] = tf.compat.v1.placeholder(tf.int32, [])
                    feeds[sizes[d].name] = np.int32(value.shape[d])
                cut = tf.slice(given, [0] * value.ndim, sizes) if dimensions else given
            tf.identity(cut, node)
    graph_def = built.graph.as_graph_def()
    others = [node for node in graph_def.node if f"{node.name}:0" not in built.feeds]
    del graph_def.node[:]
    graph_def.node.extend([*cuts.as_graph_def().node, *others])
    return graph_def, feeds


def compare(outputs: list[Any], expected: list[Any], tolerance: float | None) -> str | None:
    for index, (got, want) in enumerate(zip(outputs, expected, strict=True)):
        if message := misfit(got, want):
            return f"output {index}: {message}"
        if (wrong := differs(got, want, tolerance)).any():
            return f"output {index}: at {np.flatnonzero(wrong)[:6]} got {got[wrong][:6]}, want {want[wrong][:6]}"
    return None


def check(hlo_run: str, root: pathlib.Path, built: Built, expected: list[Any]) -> str | None:
    """Returns what is wrong, if anything. It stops at the second choice that is taken."""
    tried: list[Choice] = []
    taken, refusal = 0, None
    for choice in choices(built.feeds):
        if taken == 2 or choice in tried or not any(choice.values()):
            continue
        tried.append(choice)
        folder = root / f"{built.name}.{len(tried)}"
        write_program(folder, *with_padding(built, choice), built.fetches)
        np.savez(folder / "expected.npz", *expected)
        outputs = run_program(hlo_run, folder, "--passes=default" if taken else "--passes=none")
        if isinstance(outputs, str) and REFUSAL.search(outputs):
            refusal = outputs
        elif message := outputs if isinstance(outputs, str) else compare(outputs, expected, built.case.tol):
            return f"{folder.name} {choice}: {message}"
        else:
            taken += 1
    return f"{built.name}: {refusal}" if refusal and not taken and not STATIC.search(built.name) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hlo_run")
    parser.add_argument("--only", default="", help="run the cases whose names match")
    parser.add_argument("--keep", type=pathlib.Path, help="leave each run's files in this folder")
    args = parser.parse_args()

    cases = [build(name, case) for name, case in all_cases() if re.search(args.only, name) and not EXEMPT.match(name)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        root = args.keep or pathlib.Path(scratch)
        checks = [pool.submit(check, args.hlo_run, root, built, run_tensorflow(built)) for built in cases]
        failures = [message for outcome in checks if (message := outcome.result())]
    print(*failures, f"{len(cases)} cases, {len(failures)} failures", sep="\n")
    sys.exit(1 if failures or not cases else 0)


if __name__ == "__main__":
    main()
