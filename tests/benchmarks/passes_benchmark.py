"""Has hlo-opt and XLA read, verify, simplify and print a large training step, in turns.

    ./bazelw build //tools:hlo-opt
    tests/integration/with_jax.sh tests/benchmarks/passes_benchmark.py bazel-bin/tools/hlo-opt

The step trains an ensemble of small transformers with Adam, and has hints for each layer. XLA is that of the pinned
TensorFlow, and is not charged for starting; hlo-opt is. It needs `c++` and GNU `time`.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata

HERE = Path(__file__).resolve().parent
LAYERS, WIDTH, HEADS, BATCH, LENGTH = 12, 64, 4, 4, 16
SETTINGS = {"default settings": [], "`*=root`, `fast`": ["--attr-policy=*=root", "--numerics=fast"]}


def normalize(x, gain):
    return gain * (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-6)


def layer(w, x):
    q, k, v = ((normalize(x, w["gain1"]) @ w[name]).reshape(BATCH, LENGTH, HEADS, -1) for name in "qkv")
    x += jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ w["o"]
    return x + jax.nn.gelu(normalize(x, w["gain2"]) @ w["up"] + w["bias"]) @ w["down"]


def loss(weights, x, wanted):
    for number, w in enumerate(weights):
        with jax.named_scope(f"layer{number}"), set_xla_metadata(layer=str(number)):
            x = layer(w, x)
    return jnp.square(x - wanted).mean()


def step(weights, means, variances, count, x, wanted):
    gradients = jax.grad(loss)(weights, x, wanted)
    with jax.named_scope("adam"), set_xla_metadata(layer="adam"):
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
        variances = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, variances, gradients)

        def descend(w, m, v):
            return w - 3e-4 * (m / (1 - 0.9**count)) / (jnp.sqrt(v / (1 - 0.99**count)) + 1e-8)

        return jax.tree.map(descend, weights, means, variances), means, variances


def one_member() -> str:
    def array(*dims):
        return jax.ShapeDtypeStruct(dims, jnp.float32)

    w = {name: array(WIDTH, WIDTH) for name in "qkvo"} | {name: array(WIDTH) for name in ("gain1", "gain2")}
    w |= {"up": array(WIDTH, 4 * WIDTH), "bias": array(4 * WIDTH), "down": array(4 * WIDTH, WIDTH)}
    weights, data = [w] * LAYERS, array(BATCH, LENGTH, WIDTH)
    # That XLA cannot read tables of stack frames.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    lowered = jax.jit(step).lower(weights, weights, weights, array(), data, data)
    return lowered.compiler_ir("hlo").as_hlo_module().to_string()


def ensemble(member: str, instructions: int) -> str:
    """Copies of `member` side by side, since JAX would take many minutes to trace them all."""
    callees, entry = member.partition("\n")[2].split("ENTRY ")
    *lines, root = entry.rstrip("}\n").split("\n")[1:]
    shapes, results = re.fullmatch(r" *ROOT \S+ = \((.*)\) tuple\((.*?)\).*", re.sub(r"/\*.*?\*/", "", root)).groups()
    body = "\n".join(lines) + "\n"
    numbers = {name: number for number, name in enumerate(dict.fromkeys(re.findall(r"%[\w.-]+", callees + body)))}
    parameters = body.count(" parameter(")

    def copy(text: str, index: int) -> str:
        first = index * len(numbers)
        text = re.sub(r"%[\w.-]+", lambda name: f"{name[0].split('.')[0]}.{first + numbers[name[0]]}", text)
        return text.replace('layer="', f'member="{index}",layer="').replace("jit(step)/", f"jit(step)/member{index}/")

    def copy_body(index: int) -> str:
        return re.sub(r"(?<= parameter\()\d+", lambda n: str(index * parameters + int(n[0])), copy(body, index))

    members = range(max(1, round(instructions / member.count(" = "))))
    all_shapes, all_results = (", ".join(copy(part, i) for i in members) for part in (shapes, results))
    return "".join([
        "HloModule ensemble\n",
        *(copy(callees, i) for i in members),
        "ENTRY %main {\n",
        *map(copy_body, members),
        f"  ROOT %results = ({all_shapes}) tuple({all_results})\n}}\n",
    ])  # fmt: skip


def build_xla(program: Path) -> None:
    python = os.environ.get("HLOPIPE_TF_PYTHON") or subprocess.check_output(
        [HERE.parent / "integration/reference_python.sh", "tensorflow"], text=True
    )
    prefix = Path(python.strip()).parents[1]
    headers, libraries = next(prefix.glob("lib/python3*/site-packages/tensorflow/include")), prefix / "lib"
    # Without NDEBUG abseil's types have another layout than in the libraries.
    flags = ["-std=c++17", "-O2", "-DNDEBUG", "-w", f"-I{headers}", f"-I{prefix}/include"]
    linked = ["libtensorflow_cc.so", "libtensorflow_framework.so", "libprotobuf.so", "libabsl_*.so", "libstdc++.so.6"]
    link = [f"-Wl,-rpath,{libraries},--allow-shlib-undefined,--as-needed"]
    link += [path for pattern in linked for path in libraries.glob(pattern)]
    subprocess.run(["c++", *flags, HERE / "xla_simplify.cc", *link, "-o", program], check=True)


def measure(command: list, output: Path) -> tuple[float, float, int]:
    """The seconds that it prints or else takes, its megabytes, and the instructions that it leaves in the entry."""
    start = time.perf_counter()
    done = subprocess.run(["time", "--format=%M", *command], check=True, capture_output=True, text=True)
    seconds = float(done.stdout or time.perf_counter() - start)
    return seconds, int(done.stderr.split()[-1]) / 1024, output.read_text().partition("\nENTRY ")[2].count(" = ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hlo_opt", type=Path)
    parser.add_argument("--instructions", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, output, xla = (Path(folder) / name for name in ("step.hlo", "simplified.hlo", "xla_simplify"))
        source.write_text(ensemble(one_member(), arguments.instructions))
        build_xla(xla)
        commands = {"XLA": [xla, source, output]}
        commands |= {name: [arguments.hlo_opt, source, *flags, "-o", output] for name, flags in SETTINGS.items()}
        rounds = [[measure(command, output) for command in commands.values()] for _ in range(arguments.rounds)]
    print("| | time | speed | peak memory | instructions left |\n" + "| --- " * 5 + "|")
    for column, name in enumerate(commands):
        seconds, megabytes, left = map(statistics.median, zip(*(runs[column] for runs in rounds), strict=True))
        speed = statistics.median(runs[0][0] / runs[column][0] for runs in rounds)
        print(f"| {name} | {seconds:.2f} s | {speed:.1f}× | {megabytes:,.0f} MB | {left:,.0f} |")


if __name__ == "__main__":
    main()
