"""Saves models with lookup tables, and compares hlo-run with what TensorFlow's loader makes of them.

    python tables_test.py HLO_RUN

The interpreter must have TensorFlow.
"""

import importlib
import pathlib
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
IDS = np.array([[12, 36, -7], [1138, 0, 2], [42, 10**15, 1]])


def table_of(keys: Any, values: Any, default: Any = -1) -> Any:
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(tf.constant(keys, "int64"), values), default)


class TablesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = str(self.folder / "model")

    def file(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def save(self, function: Callable[[Any], Any], *tracked: Any) -> None:
        module = tf.Module()
        module.tracked = list(tracked)
        module.serve = tf.function(function, [tf.TensorSpec(IDS.shape, "int64")], autograph=False)
        tf.saved_model.save(module, self.model, module.serve)

    def run_model(self, *flags: str) -> subprocess.CompletedProcess[str]:
        np.savez(self.folder / "in.npz", IDS)
        files = [f"--inputs={self.folder}/in.npz", f"--outputs={self.folder}/out.npz"]
        return subprocess.run([HLO_RUN, self.model, *files, *flags], capture_output=True, text=True, check=False)

    def check(self, *flags: str) -> None:
        loaded = tf.saved_model.load(self.model)
        signature = loaded.signatures["serving_default"]
        expected = signature(**{key: tf.constant(IDS) for key in signature.structured_input_signature[1]})
        result = self.run_model(*flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        with np.load(self.folder / "out.npz") as outputs:
            for index, key in enumerate(sorted(expected)):
                np.testing.assert_allclose(outputs[f"arr_{index}"], expected[key], rtol=1e-5, err_msg=key)

    def test_static_tables(self) -> None:
        sparse, dense = table_of([36, 12, -7], [0.5, 1.5, 2.5], -1.0), table_of([2, 0, 1], [7, 8, 9])
        initializer = tf.lookup.KeyValueTensorInitializer(tf.constant([36, 42], "int64"), tf.constant([0, 1], "int64"))
        vocabulary = tf.lookup.StaticVocabularyTable(initializer, 1000)
        unused = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0)

        def serve(x: Any) -> Any:
            in_loop = tf.map_fn(lambda row: tf.cond(row[0] > 20, lambda: dense[row], lambda: -dense[row]), x, "int32")
            return sparse[x], dense[x], vocabulary[x], vocabulary.size(), in_loop

        self.save(serve, sparse, dense, vocabulary, unused)
        self.check()
        self.check("--backend=cpu")

    def test_a_model_that_was_loaded_and_saved_again(self) -> None:
        first, second = table_of([36, 12], [4, 5]), table_of([36, 0], [6, 7])
        self.save(lambda x: first[x] * second[x], first, second)
        loaded = tf.saved_model.load(self.model)
        self.model += "_again"
        self.save(loaded.serve, loaded)
        self.check()

    def test_a_large_table(self) -> None:
        keys = np.random.default_rng(0).permutation(500_000) * 6
        table = table_of(keys, keys.astype("float32"), -1.0)
        self.save(table.lookup, table)
        self.check()

    def test_assets(self) -> None:
        def from_file(path: str, key: int, value_type: str, value: int, **options: Any) -> Any:
            initializer = tf.lookup.TextFileInitializer(path, "int64", key, value_type, value, **options)
            return tf.lookup.StaticHashTable(initializer, -1)

        tables = [
            from_file(self.file("a/ids.txt", "42\n-7\r\n12"), -2, "int64", -1, value_index_offset=3),
            from_file(
                self.file("b/ids.txt", "x,0.5,36\ny,-2e3,1\nz,1,2\n"), 2, "float32", 1, delimiter=",", vocab_size=2
            ),
        ]
        self.save(lambda x: [table[x] for table in tables], *tables)
        self.check()
        for asset in pathlib.Path(self.model, "assets").iterdir():
            asset.write_text("42\nforty\n")
        self.assertRegex(self.run_model().stderr, r"assets/ids.txt.*: line \d has ")

    def test_mutable_tables_come_from_the_checkpoint(self) -> None:
        scalars = tf.lookup.experimental.MutableHashTable("int64", "float32", -1.0)
        vectors = tf.lookup.experimental.MutableHashTable("int64", "float32", [8.0, 9.0])
        empty = tf.lookup.experimental.MutableHashTable("int64", "int64", 4)
        scalars.insert([12, 1138], [0.5, 1.5])
        vectors.insert([42, -7, 0], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
        self.save(lambda x: [table.lookup(x) for table in (scalars, vectors, empty)], scalars, vectors, empty)
        self.check()

    def test_keras(self) -> None:
        adapted = keras.layers.IntegerLookup(output_mode="multi_hot")
        adapted.adapt(np.array([12, 12, 2, 42]))
        x = keras.Input(batch_shape=IDS.shape, dtype="int64")
        ids = keras.layers.IntegerLookup(vocabulary=[36, 12, 1138], num_oov_indices=3, mask_token=0)(x)
        from_file = keras.layers.IntegerLookup(vocabulary=self.file("vocabulary.txt", "2\n42\n"))
        inverse = keras.layers.IntegerLookup(vocabulary=[5, 6, 7], invert=True)
        outputs = [keras.layers.Embedding(7, 2)(ids), adapted(x), from_file(x), inverse(x), keras.layers.Hashing(9)(x)]
        keras.Model(x, outputs).export(self.model, verbose=False, input_signature=[tf.TensorSpec(IDS.shape, "int64")])
        self.check()

    def test_a_session(self) -> None:
        """A variable's initializer uses a table, and a table's uses a variable."""
        with tf.Graph().as_default(), v1.Session() as session:
            initializer = tf.lookup.TextFileInitializer(self.file("ids.txt", "36\n2\n"), "int64", -2, "int64", -1)
            from_file = v1.lookup.StaticHashTable(initializer, -1)
            weights = v1.Variable([3.0, 4.0])
            keys = tf.constant([12, 2], "int64")
            from_variable = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, weights), 0.0)
            with tf.control_dependencies([v1.tables_initializer()]):
                init = weights.assign(weights * tf.cast(from_file.lookup(keys), "float32"))
            x = v1.placeholder("int64", IDS.shape)
            outputs = {"a": from_file.lookup(x), "b": from_variable.lookup(x), "c": weights * 1}
            session.run(weights.initializer)
            builder = v1.saved_model.Builder(self.model)
            builder.add_meta_graph_and_variables(
                session,
                ["serve"],
                {"serving_default": v1.saved_model.predict_signature_def({"x": x}, outputs)},
                assets_collection=v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
                main_op=tf.group(init),
            )
            builder.save()
        self.check()


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
