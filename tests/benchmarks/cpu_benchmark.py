"""Times the platform `hlopipe` beside JAX's own CPU platform, in turns, and checks that both give the same values.

    pip install --no-build-isolation . ./python/plugin
    python tests/benchmarks/cpu_benchmark.py

A speedup is XLA's time over ours. What a first run takes beyond a later one counts as compiling, since the libraries
generate code then.
"""

import argparse
import re
import statistics
import sys
import time

import jax
import numpy as np
from cpu_programs import PROGRAMS

RUNS = 5


def timed(action):
    start = time.perf_counter()
    result = jax.block_until_ready(action())
    return result, time.perf_counter() - start


def measure(function, arguments, platform):
    """The results, and the seconds to compile and to run."""
    jax.clear_caches()
    placed = jax.block_until_ready(jax.device_put(arguments, jax.devices(platform)[0]))
    executable, compiling = timed(jax.jit(function).lower(*placed).compile)
    results, first = timed(lambda: executable(*placed))
    run = statistics.median(timed(lambda: executable(*placed))[1] for _ in range(RUNS))
    return jax.tree.leaves(results), compiling + max(first - run, 0), run


def compare(name, platform, rounds):
    """The median seconds of XLA to compile and to run, and then ours."""
    function, arguments = PROGRAMS[name]()
    times = []
    for _ in range(rounds):
        wanted, *theirs = measure(function, arguments, "cpu")
        results, *ours = measure(function, arguments, platform)
        for got, want in zip(map(np.asarray, results), map(np.asarray, wanted), strict=True):
            tolerance = 1e-2 * np.abs(want).max() if want.dtype.kind == "f" else 0
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=name)
        times.append(theirs + ours)
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="only the programs whose name matches this regular expression")
    parser.add_argument("--platform", default="hlopipe")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--min-each", type=float, default=0.7, help="fail if one speedup is below this")
    args = parser.parse_args()
    for platform in ("cpu", args.platform):  # Neither is charged for starting up.
        measure(jax.numpy.exp, [np.float32(1)], platform)

    print(f"{'ms':32}{'XLA compile':>12}{'ours':>8}{'speedup':>8}{'XLA run':>10}{'ours':>8}{'speedup':>8}")
    speedups = []
    for name in filter(re.compile(args.only).search, PROGRAMS):
        their_compile, their_run, our_compile, our_run = compare(name, args.platform, args.rounds)
        speedups.append((their_compile / our_compile, their_run / our_run))
        print(
            f"{name:32}{1e3 * their_compile:12.0f}{1e3 * our_compile:8.0f}{speedups[-1][0]:8.2f}"
            f"{1e3 * their_run:10.1f}{1e3 * our_run:8.1f}{speedups[-1][1]:8.2f}",
            flush=True,
        )
    compiling, running = (statistics.geometric_mean(column) for column in zip(*speedups, strict=True))
    print(f"geometric mean: compiles {compiling:.2f} times as fast as XLA, and runs {running:.2f} times as fast")
    return 0 if min(map(min, speedups)) >= args.min_each else 1


if __name__ == "__main__":
    sys.exit(main())
