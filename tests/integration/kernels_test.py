"""Compares hlopipe's TensorFlow kernels with TensorFlow's own.

    python kernels_test.py HLO_RUN OPS_PAGE [--only REGEX] [--keep FOLDER]

Every kernels_*_cases.py beside this file has a function `cases()`; kernels_case.py explains the tables. Each case is
run by TensorFlow, and by hlo-run with and without the default passes. An op that OPS_PAGE lists and no case uses is a
failure too. The interpreter must have TensorFlow.
"""

import argparse
import pathlib
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kernels_running import (
    PASSES,
    REFUSALS,
    Built,
    all_cases,
    build,
    differs,
    misfit,
    np,
    op_registry,
    run_program,
    run_tensorflow,
    write_program,
)

# Ops that only TensorFlow's own rewrites and compiler make, that it has removed, or that pass references through
# control flow.
WITHOUT_CASES = {
    *("FakeParam", "HostConst", "PlaceholderV2", "TopK", "XlaIf", "XlaWhile"),
    *("RefEnter", "RefExit", "RefMerge", "RefNextIteration", "RefSwitch"),
    *("_ArrayToList", "_If", "_ListToArray", "_ReadVariablesOp", "_SwitchN", "_While"),
    # tables_test.py has these, and bridge_test.py those that one CPU cannot run.
    *("InitializeTableFromTextFileV2", "MutableHashTableOfTensorsV2", "MutableHashTableV2"),
    *("CollectiveReduceV2", "XlaAllReduce", "XlaReduceScatter", "XlaReplicaId", "XlaCustomCall", "XlaCustomCallV2"),
    *("XlaSpmdFullToShardShape", "XlaSpmdShardToFullShape"),
}


def check(hlo_run: str, folder: pathlib.Path, built: Built, expected: list[Any]) -> str | None:
    """Returns what is wrong with hlo-run's results, if anything."""
    write_program(folder, built.graph.as_graph_def(), built.feeds, built.fetches)
    np.savez(folder / "expected.npz", *expected)
    for passes in PASSES:
        outputs = run_program(hlo_run, folder, passes)
        if isinstance(outputs, str):
            return f"{passes}: {outputs}"
        for index, (got, want) in enumerate(zip(outputs, expected, strict=True)):
            if message := misfit(got, want):
                return f"{passes}: output {index}: {message}"
            if (wrong := differs(got, want, built.case.tol)).any():
                places = np.flatnonzero(wrong)[:6]
                return f"{passes}: output {index}: at {places} got {got[wrong][:6]}, want {want[wrong][:6]}"
    return None


def op_types(graph: Any) -> set[str]:
    graph_def = graph.as_graph_def()
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    return {node.op for body in bodies for node in body}


def listed_ops(page: pathlib.Path) -> set[str]:
    return {name for name in re.findall(r"`(\w+)`", page.read_text()) if op_registry.get(name) is not None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hlo_run")
    parser.add_argument("ops_page", type=pathlib.Path)
    parser.add_argument("--only", default="", help="run the cases whose names match")
    parser.add_argument("--keep", type=pathlib.Path, help="leave each case's files in this folder")
    args = parser.parse_args()

    failures = []
    untested = set() if args.only else listed_ops(args.ops_page) - WITHOUT_CASES
    selected = [(name, case) for name, case in all_cases() if re.search(args.only, name)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        root = args.keep or pathlib.Path(scratch)
        checks = []
        for name, case in selected:
            try:
                built = build(name, case)
                expected = run_tensorflow(built)
            except REFUSALS as error:
                failures.append(f"{name}: TensorFlow refuses the case: {getattr(error, 'message', error)}")
                continue
            untested -= op_types(built.graph)
            checks.append((built, pool.submit(check, args.hlo_run, root / name, built, expected)))
        for built, outcome in checks:
            if message := outcome.result():
                operands = " ".join(f"{value.dtype}{list(value.shape)}" for value in built.feeds.values())
                failures.append(f"{built.name} ({operands} {built.case.attrs}): {message}")
    if untested:
        failures.append(f"no case uses {', '.join(sorted(untested))}")
    print(*failures, f"{len(selected)} cases, {len(failures)} failures", sep="\n")
    sys.exit(1 if failures or not selected else 0)


if __name__ == "__main__":
    main()
