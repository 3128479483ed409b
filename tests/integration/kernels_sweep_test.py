"""Compares hlopipe's TensorFlow kernels with TensorFlow's CPU kernels on awkward inputs.

    python kernels_sweep_test.py HLO_RUN [--all | --seed N] [--exempt] [--only REGEX] [--keep FOLDER]

Each case of kernels_test.py is run on ties, zeros, infinities, NaNs, extreme integers and stray indices. The first case
of each op also has variants: every element type, empty operands, and another value of each attribute. Elementwise ops
get every combination of a list of values instead. Wherever TensorFlow returns a value, hlo-run must return it too, but
for what kernels_exemptions.py lists. Without --all, only a sample of the element types and empty operands is run.
"""

import argparse
import dataclasses
import pathlib
import random
import re
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from kernels_case import Case, V, op
from kernels_exemptions import cannot_run, is_exempt, signs_of_zeros_count, without_exempt
from kernels_running import (
    PASSES,
    REFUSALS,
    TOLERANCES,
    Built,
    all_cases,
    build,
    differs,
    misfit,
    np,
    op_registry,
    plain_session,
    rebuilt,
    run_program,
    tf,
    widened,
    write_program,
)
from kernels_variants import TYPES, attribute_variants, awkward_feeds, grid, variants

ELEMENTWISE = """
    Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Ceil ComplexAbs Conj Cos Cosh Digamma Elu Erf Erfc
    Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p Ndtri Neg PopulationCount
    Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh
    Add AddV2 ApproximateEqual Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod
    Greater GreaterEqual Igamma Igammac LeftShift Less LessEqual Maximum Minimum Mod Mul MulNoNan NextAfter NotEqual
    Polygamma Pow RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta
    EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad
    SoftsignGrad SqrtGrad TanhGrad Betainc ClipByValue
"""

# Ops whose results are compared without a tolerance.
EXACT = {"Cast", "Ceil", "ClipByValue", "Floor", "NextAfter", "Rint", "Round"}

# By the operands' type, the `Tout` of the ops that make or split complex numbers, where it is not the default.
WIDE_OUTPUTS = {"float64": "complex128", "complex128": "float64"}

# A multiple of the elements in any vector register.
VECTOR = 64

# So many runs share a process of hlo-run, which takes longer to start than to make one.
BATCH = 400

# A sample always has these variants, and one in so many of the others.
ALWAYS_SAMPLED = re.compile(r"given|float32|complex64|int32|.*=.*")
SAMPLING = 4


@dataclasses.dataclass(frozen=True)
class Choice:
    """Which runs to make."""

    # Of the sample; None for all.
    seed: int | None
    exempt_too: bool

    def takes(self, name: str, variant: str) -> bool:
        if self.seed is None or ALWAYS_SAMPLED.fullmatch(variant):
            return True
        return random.Random(f"{self.seed} {name} {variant}").randrange(SAMPLING) == 0

    def allows(self, run: str) -> bool:
        return not cannot_run(run) and (self.exempt_too or not is_exempt(run))


@dataclasses.dataclass
class Trial:
    """One graph, and what TensorFlow made of several feeds. Each array has one more leading dimension: the run."""

    name: str
    graph_def: Any
    fetches: list[str]
    tolerance: float | None
    labels: list[str]
    feeds: dict[str, Any]
    expected: list[Any]
    # Of an elementwise op: the results of TensorFlow's scalar code, where `expected` has those of its vector code.
    # Where the two disagree, TensorFlow has no one value to compare with.
    alternative: Any = None


def stacked(runs: list[list[Any]]) -> list[Any]:
    return [np.stack(arrays) for arrays in zip(*runs, strict=True)]


def trial_of(name: str, make: Callable[[], Built], choice: Choice) -> Trial | None:
    """None if TensorFlow refuses the graph, or its plain feeds."""
    try:
        built = make()
    except REFUSALS:
        return None
    labels, inputs, outputs = [], [], []
    with plain_session(built.graph) as session:
        for kind, feeds in awkward_feeds(built.feeds, np.random.default_rng(zlib.crc32(name.encode()))):
            if not choice.allows(f"{name} {kind}"):
                continue
            try:
                outputs.append([np.array(value) for value in session.run(built.fetches, feeds)])
            except REFUSALS:
                if kind == "plain":
                    return None
                continue
            labels.append(kind)
            inputs.append(list(feeds.values()))
    if not labels:
        return None
    feeds = dict(zip(built.feeds, stacked(inputs), strict=True))
    return Trial(name, built.graph.as_graph_def(), built.fetches, built.case.tol, labels, feeds, stacked(outputs))


def case_trials(name: str, case: Case, choice: Choice) -> Iterator[Trial]:
    given = build(name, case)
    makers: list[tuple[str, list[Callable[[], Built]]]] = [("given", [lambda: given])]
    if name.endswith(".1"):
        makers += [(label, [partial(build, name, case, way) for way in ways]) for label, ways in variants(case)]
        makers += [(label, [partial(rebuilt, given, edited)]) for label, edited in attribute_variants(given.graph)]
    for variant, ways in makers:
        for make in ways if choice.takes(name, variant) and choice.allows(f"{name} {variant} plain") else []:
            if trial := trial_of(f"{name} {variant}", make, choice):
                yield trial
                break


def grid_trial(name: str, op_type: str, operands: list[Any], **attrs: Any) -> Trial | None:
    """Leaves out the combinations that TensorFlow refuses, such as an integer's division by zero."""
    dtype = operands[0].dtype.name
    try:
        single = build(name, op(op_type, *(V(operand[:1], dtype) for operand in operands), **attrs))
    except REFUSALS:
        return None
    kept, one_by_one = [], []
    with plain_session(single.graph) as session:
        run = session.make_callable(single.fetches[0], list(single.feeds))
        for i in range(len(operands[0])):
            try:
                one_by_one.append(run(*(operand[i : i + 1] for operand in operands))[0])
                kept.append(i)
            except tf.errors.OpError as error:
                if "No OpKernel" in error.message:
                    return None
    order = np.resize(np.arange(len(kept)), -(-len(kept) // VECTOR) * VECTOR)
    built = build(name, op(op_type, *(V(operand[kept][order], dtype) for operand in operands), **attrs))
    with plain_session(built.graph) as session:
        expected = stacked([session.run(built.fetches, built.feeds)])
    feeds = {feed: values[None] for feed, values in built.feeds.items()}
    alternative = np.array(one_by_one)[order][None]
    tolerance = 0 if op_type in EXACT else None
    return Trial(name, built.graph.as_graph_def(), built.fetches, tolerance, ["grid"], feeds, expected, alternative)


def grid_trials(name: str, op_type: str, choice: Choice, **attrs: Any) -> Iterator[Trial]:
    signature = op_registry.get(op_type)
    has_output_type = any(attr.name == "Tout" for attr in signature.attr)
    for dtype in TYPES:
        if not choice.takes(name, dtype) or not choice.allows(f"{name} {dtype} grid"):
            continue
        operands = grid(dtype, len(signature.input_arg))
        if not choice.exempt_too:
            operands = without_exempt(f"{name} {dtype}", operands)
        output = {"Tout": WIDE_OUTPUTS[dtype]} if has_output_type and dtype in WIDE_OUTPUTS else {}
        if trial := grid_trial(f"{name} {dtype}", op_type, operands, **attrs, **output):
            yield trial


def all_groups(choice: Choice) -> Iterator[tuple[str, Iterator[Trial]]]:
    """The trials of each case."""
    elementwise = ELEMENTWISE.split()
    for op_type in elementwise:
        yield f"grid.{op_type}.1", grid_trials(f"grid.{op_type}.1", op_type, choice)
    for dtype in TYPES:
        for truncate in (False, True):
            name = f"grid.Cast.{dtype}{'_truncated' if truncate else ''}"
            yield name, grid_trials(name, "Cast", choice, DstT=dtype, Truncate=truncate)
    for name, case in all_cases():
        on_grid = case.build == "Cast" or (case.build in elementwise and not case.attrs)
        # The runs of a trial are stacked, so their results must have one shape.
        has_fixed_shapes = not name.startswith("dynamic.")
        if has_fixed_shapes and not case.jit and not on_grid and choice.allows(f"{name} given plain"):
            yield name, case_trials(name, case, choice)


def add_runs(graph_def: Any, trial: Trial, scope: str) -> None:
    """Adds a copy of the trial's graph for each run, between nodes that unpack the feeds and pack the results."""
    count = len(trial.labels)
    feeds = [name.removesuffix(":0") for name in trial.feeds]
    for run in range(count):
        prefix = f"{scope}/{run}/"
        for original in trial.graph_def.node:
            node = graph_def.node.add()
            if original.name in feeds:
                node.MergeFrom(type(node)(name=prefix + original.name, op="Identity"))
                node.input.append(f"{scope}/{original.name}/runs:{run}")
                node.attr["T"].CopyFrom(original.attr["dtype"])
                continue
            node.CopyFrom(original)
            node.name = prefix + node.name
            node.input[:] = [f"^{prefix}{name[1:]}" if name[0] == "^" else prefix + name for name in node.input]
            if "shared_name" in node.attr:
                node.attr["shared_name"].s = node.name.encode()
    for feed, values in zip(feeds, trial.feeds.values(), strict=True):
        node = graph_def.node.add(name=f"{scope}/{feed}", op="Placeholder")
        node.attr["dtype"].type = dtype = tf.as_dtype(values.dtype).as_datatype_enum
        node.attr["shape"].shape.CopyFrom(tf.TensorShape(values.shape).as_proto())
        node = graph_def.node.add(name=f"{scope}/{feed}/runs", op="Unpack", input=[f"{scope}/{feed}"])
        node.attr["T"].type, node.attr["num"].i = dtype, count
    for index, (fetch, values) in enumerate(zip(trial.fetches, trial.expected, strict=True)):
        parts = [f"{scope}/{run}/{fetch}" for run in range(count)]
        node = graph_def.node.add(name=f"{scope}/result{index}", op="Pack", input=parts)
        node.attr["T"].type, node.attr["N"].i = tf.as_dtype(values.dtype).as_datatype_enum, count


def wrong_elements(got: Any, want: Any, tolerance: float | None, signs: bool) -> Any:
    wrong = differs(got, want, tolerance)
    if want.dtype.kind == "c":
        # Which parts of a complex infinity are NaN differs between libraries.
        return wrong & (np.isfinite(got) | np.isfinite(want))
    if signs and want.dtype.name in TOLERANCES:
        wrong |= (got == 0) & (want == 0) & (np.signbit(widened(got)) != np.signbit(widened(want)))
    return wrong


def judge(trial: Trial, outputs: list[Any], passes: str) -> Iterator[str]:
    # The default passes may change the sign of a zero.
    signs = passes == PASSES[0] and signs_of_zeros_count(trial.name)
    for index, (got, want) in enumerate(zip(outputs, trial.expected, strict=True)):
        if message := misfit(got, want):
            yield f"{trial.name}: output {index}: {message}"
            continue
        wrong = wrong_elements(got, want, trial.tolerance, signs)
        if trial.alternative is not None:
            wrong &= ~wrong_elements(trial.alternative, want, trial.tolerance, signs=False)
            wrong &= wrong_elements(got, trial.alternative, trial.tolerance, signs)
        for run, label in enumerate(trial.labels):
            places = np.flatnonzero(wrong[run])[:6]
            if places.size > 0:
                at = [values[run][places] for values in trial.feeds.values()] if label == "grid" else [places]
                found = f"got {got[run].flat[places]}, want {want[run].flat[places]}"
                yield f"{trial.name} {label}: output {index}: at {' and '.join(map(str, at))} {found}"


@np.errstate(all="ignore")
def check(hlo_run: str, folder: pathlib.Path, trials: list[Trial]) -> list[str]:
    graph_def = tf.compat.v1.GraphDef(versions=trials[0].graph_def.versions)
    feeds, fetches = {}, []
    for i, trial in enumerate(trials):
        add_runs(graph_def, trial, f"t{i}")
        feeds |= {f"t{i}/{name}": values for name, values in trial.feeds.items()}
        fetches += [f"t{i}/result{index}" for index in range(len(trial.fetches))]
    write_program(folder, graph_def, feeds, fetches)
    failures: dict[str, list[str]] = {}
    for passes in PASSES:
        outputs = run_program(hlo_run, folder, passes)
        if isinstance(outputs, str):
            if len(trials) == 1:
                return [f"{trials[0].name}: {outputs} ({passes})"]
            halves = {"a": trials[: len(trials) // 2], "b": trials[len(trials) // 2 :]}
            apart = [failure for part, half in halves.items() for failure in check(hlo_run, folder / part, half)]
            return apart or [f"{trials[0].name} to {trials[-1].name}, together: {outputs} ({passes})"]
        results = iter(outputs)
        for trial in trials:
            found = [
                f"{failure} ({passes})" for failure in judge(trial, [next(results) for _ in trial.fetches], passes)
            ]
            failures[trial.name] = failures.get(trial.name) or found
    return [failure for found in failures.values() for failure in found]


def batches(trials: Iterator[Trial]) -> Iterator[list[Trial]]:
    batch: list[Trial] = []
    for trial in trials:
        batch.append(trial)
        if sum(len(member.labels) for member in batch) >= BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


@np.errstate(all="ignore")
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hlo_run")
    parser.add_argument("--all", action="store_true", help="run every variant")
    parser.add_argument("--seed", type=int, default=0, help="choose the sample")
    parser.add_argument("--exempt", action="store_true", help="also make the exempt runs, to see how they differ")
    parser.add_argument("--only", default="", help="run the cases whose names match")
    parser.add_argument("--keep", type=pathlib.Path, help="leave each batch's files in this folder")
    args = parser.parse_args()
    np.set_printoptions(linewidth=sys.maxsize)

    failures, checks, runs = [], [], 0

    def chosen_trials() -> Iterator[Trial]:
        for name, group in all_groups(Choice(None if args.all else args.seed, args.exempt)):
            if re.search(args.only, name):
                trials = list(group)
                if not trials:
                    failures.append(f"{name}: TensorFlow refuses every variant")
                yield from trials

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        root = args.keep or pathlib.Path(scratch)
        for number, batch in enumerate(batches(chosen_trials())):
            runs += sum(len(trial.labels) for trial in batch)
            checks.append(pool.submit(check, args.hlo_run, root / str(number), batch))
        failures += [failure for outcome in checks for failure in outcome.result()]
    print(*failures, f"{runs} runs, {len(failures)} failures", sep="\n")
    sys.exit(1 if failures or not checks else 0)


if __name__ == "__main__":
    main()
