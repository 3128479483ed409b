"""Compares the programs of loops_programs.py, and their gradients, with TensorFlow on both backends.

    python loops_test.py HLO_RUN [--only REGEX] [--keep FOLDER]

The graph of a gradient depends on how TensorFlow gets there, so each program is traced in several ways.
"""

import argparse
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
from loops_programs import DIFFERENTIATED, FORWARD, recurrent_models

RUNS = (["--passes=none"], ["--passes=default", "--backend=cpu"])

X = np.random.default_rng(0).uniform(-1, 1, (4, 3)).astype(np.float32)
INPUTS = [(X, np.int32(n)) for n in (0, 3)]
SPECS = [tf.TensorSpec((4, 3), tf.float32, "a"), tf.TensorSpec((), tf.int32, "b")]
TOKENS = np.array([[1, 4, 2, 0, 0], [3, 3, 1, 2, 4]], np.int32)


def with_gradients(function, variables=None):
    """The function's results, and their gradients by the variables or else by its first argument."""

    def both(*arguments):
        sources = variables or arguments[:1]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            results = tf.nest.flatten(function(*arguments))
            loss = sum(tf.reduce_sum(tf.sin(result)) for result in results)
        return [*results, *map(tf.convert_to_tensor, tape.gradient(loss, sources))]

    return both


def reloaded(function, specs, variables, folder):
    module = tf.Module()
    module.kept, module.call = variables, tf.function(function, input_signature=specs)
    tf.saved_model.save(module, str(folder))
    return tf.saved_model.load(str(folder))


class Program:
    """A function that is traced in one way."""

    def __init__(self, function, specs, variables=(), jit=None):
        def keyed(*arguments):
            return {f"output_{i:02}": value for i, value in enumerate(tf.nest.flatten(function(*arguments)))}

        self.function = tf.function(keyed, input_signature=specs, jit_compile=jit)
        self.specs, self.variables = specs, list(variables)

    def write(self, folder, inputs):
        """Gives the arguments for hlo-run."""
        feeds = [
            f"--feed={spec.name}:{'x'.join(map(str, value.shape)) or 'scalar'}"
            for spec, value in zip(self.specs, inputs, strict=True)
        ]
        if self.variables:
            module = tf.Module()
            module.kept = self.variables
            tf.saved_model.save(module, str(folder / "model"), signatures=self.function)
            return [str(folder / "model"), *feeds]
        concrete = self.function.get_concrete_function()
        (folder / "graph.pb").write_bytes(concrete.graph.as_graph_def().SerializeToString())
        return [str(folder / "graph.pb"), *feeds, *(f"--fetch={output.name}" for output in concrete.outputs)]


def tracings(function, specs, variables, way, scratch):
    if way == "loaded":
        module = reloaded(function, specs, variables, scratch)
        function, variables = module.call, list(module.kept)
    elif way == "called":
        function = tf.function(function)
    return Program(with_gradients(function, variables), specs, variables, jit=way == "jit")


def cases(only, scratch) -> Iterator[tuple]:
    """Each one's name, its program, its inputs and TensorFlow's results for them."""
    # The sizes of a model's input are open, so that its gradient has to save shapes.
    tokens = [tf.TensorSpec((None, None), tf.int32, "a")]
    subjects = [(function.__name__, function, SPECS, [], INPUTS) for function in DIFFERENTIATED]
    subjects += [
        (name, model.__call__, tokens, [variable.value for variable in model.trainable_variables], [(TOKENS,)])
        for name, model in recurrent_models().items()
    ]
    for name, function, specs, variables, inputs in subjects:
        ways = [way for way in ("traced", "jit", "called", "loaded") if re.search(only, f"{name}.{way}")]
        if not ways:
            continue
        traced = tracings(function, specs, variables, "traced", scratch)
        expected = [traced.function(*values) for values in inputs]
        for way in ways:
            program = traced if way == "traced" else tracings(function, specs, variables, way, scratch)
            yield f"{name}.{way}", program, inputs, expected
    for function in FORWARD:
        if re.search(only, function.__name__):
            program = Program(function, SPECS)
            yield function.__name__, program, INPUTS, [program.function(*values) for values in INPUTS]


def check(command, folder, inputs, expected):
    """Returns what is wrong with hlo-run's results, if anything."""
    np.savez(folder / "inputs.npz", *inputs)
    files = [f"--inputs={folder}/inputs.npz", f"--outputs={folder}/outputs.npz"]
    result = subprocess.run([*command, *files], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return result.stderr.strip()
    with np.load(folder / "outputs.npz") as outputs:
        for index, key in enumerate(sorted(expected)):
            got, want = outputs[f"arr_{index}"], expected[key].numpy()
            if got.shape != want.shape or not np.allclose(got, want, rtol=1e-3, atol=1e-5):
                return f"output {index}: got {got!r}, want {want!r}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hlo_run")
    parser.add_argument("--only", default="", help="run the cases whose names match")
    parser.add_argument("--keep", type=pathlib.Path, help="leave each case's files in this folder")
    args = parser.parse_args()

    count = failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, program, inputs, expected in cases(args.only, pathlib.Path(scratch) / "forward"):
            folder = (args.keep or pathlib.Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            command = [args.hlo_run, *program.write(folder, inputs[0])]
            count += 1
            for values, results in zip(inputs, expected, strict=True):
                for flags in RUNS:
                    if message := check([*command, *flags], folder, values, results):
                        failures += 1
                        print(f"{name} {' '.join(flags)}: {message}", flush=True)
    print(f"{count} cases, {failures} failures")
    sys.exit(1 if failures or not count else 0)


if __name__ == "__main__":
    main()
