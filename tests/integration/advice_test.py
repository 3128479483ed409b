"""Follows the advice in the lowering's errors, and checks that the result is TensorFlow's.

    python advice_test.py HLO_RUN

The interpreter must have TensorFlow.
"""

import importlib
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from typing import Any

np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")
keras: Any = importlib.import_module("keras")
v1: Any = tf.compat.v1

HLO_RUN = sys.argv[1]
X = np.array([1, 2, 3], "float32")
IDS = np.array([2, 0, 1])
TEXT = tf.TensorSpec([3], "string", "text")


def words() -> Any:
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], tf.constant([1, 2], "int64")), 0)


class AdviceTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "model"

    def save(self, function: Callable[..., Any], specs: list[Any], *tracked: Any) -> None:
        module = tf.Module()
        module.tracked = list(tracked)
        module.serve = tf.function(function, specs, autograph=False)
        tf.saved_model.save(module, str(self.model), module.serve)

    def write(self, build: Callable[[], Any]) -> None:
        with tf.Graph().as_default() as graph:
            tf.identity(build(), "y")
        self.model = self.folder / "graph.pb"
        self.model.write_bytes(graph.as_graph_def().SerializeToString())

    def run_model(self, inputs: list[Any], flags: list[str]) -> subprocess.CompletedProcess[str]:
        np.savez(self.folder / "in.npz", *inputs)
        files = [f"--inputs={self.folder}/in.npz", f"--outputs={self.folder}/out.npz"]
        return subprocess.run([HLO_RUN, self.model, *files, *flags], capture_output=True, text=True, check=False)

    def follow(
        self, inputs: list[Any], expected: Any, *flags: str, says: str = "error", sizes: str = "SIZES"
    ) -> list[str]:
        """Adds the flags that one error advises, with `sizes` where it leaves those open, and gives them."""
        failed = self.run_model(inputs, list(flags))
        self.assertNotEqual(failed.returncode, 0)
        error = failed.stderr[failed.stderr.index("error:") :]
        self.assertRegex(error, says)
        advice = [flag.replace("SIZES", sizes) for flag in re.findall(r"--(?:feed|fetch|signature)=[^\s)]+", error)]
        result = self.run_model(inputs, [*flags, *advice])
        self.assertEqual(result.returncode, 0, error + result.stderr)
        with np.load(self.folder / "out.npz") as outputs:
            np.testing.assert_allclose(outputs["arr_0"], expected, rtol=1e-5)
        return advice

    def test_a_string_input_of_a_graph(self) -> None:
        self.write(lambda: tf.strings.to_number(v1.placeholder("string", [3], "text"), name="number") * 2)
        says = r"node 'number' \(StringToNumber\) needs the input 'text'"
        self.assertEqual(self.follow([X], X * 2, says=says), ["--feed=number:float:3"])
        config = self.folder / "config.pbtxt"
        config.write_text('feed { id { node_name: "text" } } fetch { id { node_name: "y" } }')
        self.follow([X], X * 2, f"--config={config}")

    def test_strings_in_an_op_that_has_a_kernel(self) -> None:
        self.write(lambda: tf.where(tf.equal(v1.placeholder("string", [3], "text"), "a"), X, 0))
        self.follow([X > 1], X * (X > 1), says=r"\(Equal\) needs the input 'text'", sizes="3")

    def test_a_table_of_strings_inside_calls(self) -> None:
        table, embedding = words(), tf.Variable([5.0, 6.0, 7.0])
        lookup = tf.function(lambda text: tf.gather(embedding, table[tf.strings.lower(text)]), autograph=False)
        self.save(lambda text, x: lookup(text) * x, [TEXT, tf.TensorSpec([3], name="x")], table, embedding)
        advice = self.follow([X, IDS], X * [7, 5, 6], says=r"\(StringLower\) needs the input 'serving_default_text'")
        self.assertRegex(" ".join(advice), r"^--feed=\S+/LookupTableFindV2:int64:3$")

    def test_a_keras_model_of_strings(self) -> None:
        text = keras.Input((1,), dtype="string")
        vectorize = keras.layers.TextVectorization(vocabulary=["a", "b"], output_sequence_length=3)
        embed = keras.layers.Embedding(4, 2)
        keras.Model(text, embed(keras.layers.StringLookup(vocabulary=["a", "b"])(text))).export(
            self.model, verbose=False
        )
        self.follow([IDS[:1, None]], embed(IDS[:1, None]))
        self.model = self.folder / "vectorized"
        keras.Model(text, embed(vectorize(text))).export(self.model, verbose=False)
        tokens = IDS[None]
        self.assertEqual(len(self.follow([tokens], embed(tokens))), 1)

    def test_parsed_examples(self) -> None:
        def serve(text: Any) -> Any:
            features = {"a": tf.io.FixedLenFeature([], "float32"), "b": tf.io.FixedLenFeature([2], "int64")}
            parsed = tf.io.parse_example(text, {"_": tf.io.VarLenFeature("float32"), **features})
            return parsed["a"] + tf.cast(parsed["b"][:, 1], "float32")

        self.save(serve, [TEXT])
        self.follow([X, np.stack([IDS, IDS * 2], 1)], X + IDS * 2, says="ParseExampleV2")

    def test_strings_in_a_loop(self) -> None:
        self.save(lambda text: tf.map_fn(tf.strings.to_number, text, "float32") + 1, [TEXT])
        self.follow([X], X + 1)

    def test_an_unknown_op_inside_a_call(self) -> None:
        self.save(lambda x: tf.linalg.sqrtm(tf.linalg.diag(x))[0] + x, [tf.TensorSpec([3])])
        self.follow([X, np.eye(3, dtype="float32")], X + [1, 0, 0], says="MatrixSquareRoot")

    def test_a_string_among_the_results(self) -> None:
        self.save(lambda x: {"classes": tf.strings.upper(tf.as_string(x)), "scores": x * 2}, [tf.TensorSpec([3])])
        self.follow([X], X * 2, says="fetch only the other results")

    def test_tables_without_contents(self) -> None:
        def never_filled() -> Any:
            table = tf.raw_ops.HashTableV2(key_dtype="int64", value_dtype="float32")
            return tf.raw_ops.LookupTableFindV2(table_handle=table, keys=tf.constant(IDS), default_value=0.0) * 2

        self.write(never_filled)
        self.follow([X], X * 2, says="nothing initializes it")
        self.model = self.folder / "model"
        dense = tf.lookup.experimental.DenseHashTable("int64", "float32", 0.0, -1, -2, initial_num_buckets=4)
        self.save(lambda ids: dense.lookup(ids) * 2, [tf.TensorSpec([3], "int64")], dense)
        self.follow([IDS, X], X * 2, says="MutableDenseHashTableV2", sizes="3")

    def test_no_feed_is_advised_that_would_not_be_enough(self) -> None:
        table = tf.lookup.experimental.MutableHashTable("int64", "float32", 0.0)

        def serve(text: Any) -> Any:
            table.insert(IDS, tf.strings.to_number(text))
            return tf.strings.length(text)

        self.save(serve, [TEXT], table)
        error = self.run_model([], []).stderr
        self.assertIn("LookupTableInsertV2", error)
        self.assertNotIn("--feed", error)

    def test_what_is_not_fed(self) -> None:
        self.write(lambda: v1.placeholder("float32", [None], "x") * 2)
        self.follow([X[:1]], X[:1] * 2, says="give every size")
        self.write(lambda: v1.placeholder("float32", [3], "x") * 2)
        config = self.folder / "config.pbtxt"
        config.write_text('fetch { id { node_name: "y" } }')
        self.follow([X], X * 2, f"--config={config}", says="not fed")
        for use_resource in (False, True):
            self.write(lambda resource=use_resource: v1.Variable(X * 0, use_resource=resource) * 2)
            self.follow([X], X * 2, "--fetch=y", says="no value")

    def offered(self, flags: list[str], pattern: str) -> list[str]:
        """The names that the error lists."""
        [names] = re.findall(pattern, self.run_model([X], flags).stderr)
        return str(names).split(", ")

    def assert_gives(self, flag: str, expected: Any) -> None:
        result = self.run_model([X], [flag])
        self.assertEqual(result.returncode, 0, result.stderr)
        with np.load(self.folder / "out.npz") as outputs:
            np.testing.assert_allclose(outputs["arr_0"], expected, rtol=1e-5)

    def test_each_signature_that_is_offered(self) -> None:
        module, factors = tf.Module(), {"double": 2, "negate": -1, "triple": 3}
        functions = {key: tf.function(lambda x, k=k: x * k, [tf.TensorSpec([3])]) for key, k in factors.items()}
        module.triple = functions.pop("triple")
        module.two_traces = tf.function(tf.sin)
        module.two_traces(X), module.two_traces(X[0])
        tf.saved_model.save(module, str(self.model), functions)
        for flags in [], ["--signature=other"]:
            self.assertEqual(self.offered(flags, r"--signature may be (.*)"), list(factors))
        for name, factor in factors.items():
            self.assert_gives(f"--signature={name}", X * factor)
        self.assertIn("has 2 traces", self.run_model([X], ["--signature=two_traces"]).stderr)

    def test_each_platform_that_is_offered(self) -> None:
        xla: Any = importlib.import_module("tensorflow.compiler.tf2xla.python.xla")
        program = """func.func @main(%platform: tensor<i32>) -> tensor<i32> {
          return %platform : tensor<i32>
        }"""

        def build() -> Any:
            [index] = xla.call_module([], version=9, module=program, Tout=["int32"], Sout=[[]], platforms=platforms)
            return v1.placeholder("float32", [3]) * tf.cast(index, "float32")

        platforms = ["TPU", "CUDA"]
        self.write(build)
        self.assertEqual(self.offered(["--platform=cpu"], r"exported for (.*), and not"), platforms)
        for index, name in enumerate(platforms):
            self.assert_gives(f"--platform={name}", X * index)

    def rewrite(self, refused: Callable[[Any], Any], says: str, advised: Callable[[Any], Any]) -> None:
        """Two functions of a fed number: one whose error says how to write it, and one that is so written."""
        self.save(refused, [tf.TensorSpec([], "int32")])
        self.assertIn(says, self.run_model([np.int32(3)], []).stderr)
        self.save(advised, [tf.TensorSpec([], "int32")])
        result = self.run_model([np.int32(3)], [])
        self.assertEqual(result.returncode, 0, result.stderr)
        with np.load(self.folder / "out.npz") as outputs:
            np.testing.assert_array_equal(outputs["arr_0"], advised(tf.constant(3)), strict=True)

    def test_lists_without_a_bound(self) -> None:
        def array(size: int = 0, **options: Any) -> Any:
            return tf.TensorArray("float32", size, dynamic_size=size == 0, **options)

        def filled(n: Any, start: Any, **options: Any) -> Any:
            step = lambda i, rows: (i + 1, rows.write(i, X))  # noqa: E731
            return tf.while_loop(lambda i, _: i < n, step, (0, start), **options)[1].stack()

        def written(n: Any, start: Any) -> Any:
            return start.write(n, X).read(n)

        def scattered(indices: Any) -> Any:
            return array().scatter(indices, np.stack([X, -X])).gather(indices)

        def unbounded(n: Any) -> Any:
            return filled(n, array())

        self.rewrite(unbounded, "constant maximum_iterations", lambda n: filled(n, array(), maximum_iterations=5))
        self.rewrite(unbounded, "a size and dynamic_size=False", lambda n: filled(n, array(3)))
        self.rewrite(lambda n: written(n, array()), "a size and dynamic_size=False", lambda n: written(n, array(5)))
        self.rewrite(
            lambda n: scattered([n, 0]), "tf.minimum(indices, size - 1)", lambda n: scattered(tf.minimum([n, 0], 4))
        )
        self.rewrite(
            lambda n: array(5).read(n), "give the list an element_shape", lambda n: array(5, element_shape=[2]).read(n)
        )

    def test_tensors_without_a_bound(self) -> None:
        def grown(count: Any, step: Any, **options: Any) -> Any:
            shapes = (tf.TensorShape([]), tf.TensorShape([None]))
            return tf.while_loop(lambda i, _: i < count, lambda i, v: (i + 1, step(v)), (0, X), shapes, **options)[1]

        def longer(v: Any) -> Any:
            return tf.concat([v, [1.0]], 0)

        def squared(v: Any) -> Any:
            return tf.reshape(v[:, None] - v, [-1])

        def gradient(n: Any, **options: Any) -> Any:
            x = tf.constant(X)
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = tf.while_loop(lambda i, _: i < n, lambda i, v: (i + 1, v * x), (0, x), **options)[1]
            return tape.gradient(y, x)

        bound = "constant maximum_iterations"
        self.rewrite(lambda n: grown(n, longer), bound, lambda n: grown(n, longer, maximum_iterations=5))
        self.rewrite(gradient, bound, lambda n: gradient(n, maximum_iterations=5))
        self.rewrite(
            lambda n: grown(n, squared, maximum_iterations=9),
            "as with x[:100]",
            lambda n: grown(n, lambda v: squared(v)[:100], maximum_iterations=9),
        )
        self.rewrite(tf.range, "tf.clip_by_value(n, 0, 100)", lambda n: tf.range(tf.clip_by_value(n, 0, 100)))

    def test_one_line_counts_the_checks(self) -> None:
        def serve(x: Any) -> Any:
            tf.debugging.assert_positive(x)
            tf.debugging.Assert(x[0] < 9, [x])
            return tf.debugging.check_numerics(x * 2, "doubled")

        self.save(serve, [tf.TensorSpec([3])])
        result = self.run_model([X], [])
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"^.*warning: .*left out 2 Assert and 1 CheckNumerics nodes.*\n$")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
