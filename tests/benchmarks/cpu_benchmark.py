"""Times the CPU backend beside XLA's, in alternating rounds, and checks that both give the same values.

    ./bazelw build //tools:hlo-run
    python tests/benchmarks/cpu_benchmark.py bazel-bin/tools/hlo-run    # a Python that has jax

Both start from unoptimized code in memory. What a first run takes beyond a later one counts as compile time, since the
libraries generate code then.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

RUNS = 15


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def transformer_block(x, qkv, out, up, down):
    batch, length, width = x.shape
    q, k, v = (part.reshape(batch, length, 8, -1) for part in jnp.split(layer_norm(x) @ qkv, 3, axis=-1))
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(q.shape[-1])
    weights = jax.nn.softmax(jnp.where(jnp.tril(jnp.ones((length, length), bool)), scores, -1e9))
    x = x + jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(batch, length, width) @ out
    return x + jax.nn.gelu(layer_norm(x) @ up) @ down


def convolutional_network(x, *weights):
    *layers, dense = weights
    for kernel, bias in zip(layers[::2], layers[1::2], strict=True):
        x = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        x = jax.lax.reduce_window(jax.nn.relu(x + bias), -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return jax.nn.log_softmax(x.mean((1, 2)) @ dense)


def elementwise_and_reduce(x, y, scale):
    z = jnp.tanh(x * scale + y) * jax.nn.sigmoid(y) + jnp.log1p(jnp.abs(x))
    p = jax.nn.softmax(layer_norm(z))
    return (p * z).sum(0) + jnp.sqrt(jnp.mean(z * z))


PROGRAMS = [
    (transformer_block, [(4, 256, 512), (512, 1536), (512, 512), (512, 2048), (2048, 512)]),
    (
        convolutional_network,
        [(16, 64, 64, 3), (3, 3, 3, 64), (64,), (3, 3, 64, 128), (128,), (3, 3, 128, 256), (256,), (256, 10)],
    ),
    (elementwise_and_reduce, [(4096, 2048), (4096, 2048), (2048,)]),
]


def timed(action):
    start = time.perf_counter()
    result = action()
    return result, time.perf_counter() - start


def measure_xla(function, arguments):
    jax.clear_caches()
    executable, compiling = timed(jax.jit(function).lower(*arguments).compile)
    placed = jax.block_until_ready(jax.device_put(arguments))
    result, first = timed(lambda: executable(*placed).block_until_ready())
    run = statistics.median(timed(lambda: executable(*placed).block_until_ready())[1] for _ in range(RUNS))
    return np.asarray(result), compiling + max(first - run, 0), run


def measure_hlopipe(tool, folder):
    command = [tool, "module.hlo", "--backend=cpu", "--inputs=in.npz", "--outputs=out.npz", f"--benchmark={RUNS}"]
    report = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds = {name: float(ms) / 1e3 for name, ms in re.findall(r"^([a-z ]+): ([\d.]+) ms", report, re.M)}
    compiling = seconds["compile"] + max(seconds["first run"] - seconds["run"], 0)
    return np.load(folder / "out.npz")["arr_0"], compiling, seconds["run"]


def compare(tool, function, shapes, rounds):
    """The median seconds of XLA to compile and to run, and then ours."""
    random = np.random.default_rng(0)
    arguments = [random.standard_normal(shape, np.float32) for shape in shapes]
    arguments[1:] = [a * (0.05 if a.shape != shapes[0] else 1) for a in arguments[1:]]
    times = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "module.hlo").write_text(jax.jit(function).lower(*arguments).as_text("hlo"))
        np.savez(folder / "in.npz", *arguments)
        for _ in range(rounds):
            want, *theirs = measure_xla(function, arguments)
            got, *ours = measure_hlopipe(tool, folder)
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-3)
            times.append(theirs + ours)
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hlo_run", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--max-compile", type=float, default=1.0, help="fail above this ratio to XLA")
    parser.add_argument("--max-run", type=float, default=1.5, help="likewise")
    args = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.jit(jnp.exp)(1.0).block_until_ready()  # XLA is not charged for starting up.

    print(f"{'ms':24}{'XLA compile':>12}{'ours':>8}{'ratio':>7}{'XLA run':>10}{'ours':>8}{'ratio':>7}")
    ratios = []
    for function, shapes in PROGRAMS:
        their_compile, their_run, our_compile, our_run = compare(args.hlo_run.resolve(), function, shapes, args.rounds)
        ratios.append((our_compile / their_compile, our_run / their_run))
        print(
            f"{function.__name__:24}{1e3 * their_compile:12.0f}{1e3 * our_compile:8.0f}{ratios[-1][0]:7.2f}"
            f"{1e3 * their_run:10.1f}{1e3 * our_run:8.1f}{ratios[-1][1]:7.2f}",
            flush=True,
        )
    compiling, running = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"geometric mean: {compiling:.2f} times XLA's time to compile, {running:.2f} times its time to run")
    return 0 if compiling <= args.max_compile and running <= args.max_run else 1


if __name__ == "__main__":
    sys.exit(main())
