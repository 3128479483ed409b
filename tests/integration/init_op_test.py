"""Saves models whose init op writes variables, and compares hlo-run with what TensorFlow's loader makes of them.

    python init_op_test.py HLO_RUN

The interpreter must have TensorFlow.
"""

import functools
import importlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")
v1: Any = tf.compat.v1

X = np.array([1, 2], np.float32)


def save_session(folder: str, how: str, use_resource: bool, with_strings: bool) -> None:
    """The init op scales a restored variable, derives local ones from it, and fills a table."""
    with tf.Graph().as_default() as graph, v1.Session() as session:

        def variable(value: Any, is_local: bool) -> Any:
            collections = [v1.GraphKeys.LOCAL_VARIABLES] if is_local else None
            return v1.Variable(value, collections=collections, use_resource=use_resource)

        scaled, untouched = variable([3.0, 4.0], False), variable([5.0, 6.0], False)
        derived = variable(untouched * 10, True)
        drawn = variable(tf.random.truncated_normal([2], seed=1), True)
        v1.lookup.StaticHashTable(v1.lookup.KeyValueTensorInitializer(["a"], [1]), 0)
        if with_strings:
            variable("text", True)
        x = v1.placeholder("float32", [2], "x")
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": x * scaled + untouched + derived + drawn})
        init = tf.group(v1.local_variables_initializer(), v1.tables_initializer(), scaled.assign(scaled * 2))
        session.run(v1.global_variables_initializer())
        session.run(untouched.assign([7.0, 8.0]))
        if how != "main_op":
            graph.add_to_collection(how, init)
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=init if how == "main_op" else None
        )
        builder.save()


def save_after_table(folder: str, use_resource: bool, looks_up: bool) -> None:
    """Writes wait for a table's initializer, which waits for a write; if `looks_up`, they need the table too."""
    with tf.Graph().as_default(), v1.Session() as session:
        weights = v1.Variable([3.0, 4.0], name="weights", use_resource=use_resource)
        with tf.control_dependencies([weights.assign([5.0, 6.0])]):
            table = v1.lookup.StaticHashTable(v1.lookup.KeyValueTensorInitializer(["a"], [7.0]), 0.0)
            filled = tf.group(v1.tables_initializer())
        with tf.control_dependencies([filled]):
            step = tf.ones([2]) * (table.lookup(tf.constant("a")) if looks_up else 7.0)
            v1.disable_control_flow_v2()  # Its branches could not take a reference variable.
            init = tf.cond(step[0] > 0, lambda: weights.assign_add(step), lambda: weights.assign_sub(step))
            v1.enable_control_flow_v2()
        x = v1.placeholder("float32", [2], "x")
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": tf.multiply(x, weights, "y")})
        session.run(weights.initializer)
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature}, main_op=tf.group(init))
        builder.save()


def save_objects(folder: str) -> None:
    """When they are initialized, one resource of a TF2 model adds to a variable, and a table only reads it."""

    class Bump(tf.saved_model.experimental.TrackableResource):
        def __init__(self, variable: Any) -> None:
            super().__init__()
            self.variable = variable

        def _create_resource(self) -> Any:
            return tf.raw_ops.VarHandleOp(dtype="float32", shape=[], shared_name="bump")

        def _initialize(self) -> Any:
            self.variable.assign_add([10.0, 20.0])

    class Copy(Bump):
        def _create_resource(self) -> Any:
            return tf.raw_ops.HashTableV2(key_dtype="int64", value_dtype="float32", shared_name="copy")

        def _initialize(self) -> Any:
            keys = tf.constant([1, 2], "int64")
            tf.raw_ops.LookupTableImportV2(table_handle=self.resource_handle, keys=keys, values=self.variable)

    model = tf.Module()
    model.weights = tf.Variable([3.0, 4.0])
    model.bump = Bump(model.weights)
    model.unchanged = tf.Variable([5.0, 6.0])
    model.copy = Copy(model.unchanged)
    model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0)
    serve = tf.function(lambda x: {"y": x * model.weights + model.unchanged}, autograph=False)
    tf.saved_model.save(model, folder, serve.get_concrete_function(tf.TensorSpec([2], name="x")))


def check(hlo_run: str, name: str, save: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        save(f"{scratch}/model")
        with tf.Graph().as_default(), v1.Session() as session:
            signature = v1.saved_model.load(session, ["serve"], f"{scratch}/model").signature_def["serving_default"]
            expected = session.run(signature.outputs["y"].name, {signature.inputs["x"].name: X})
        np.savez(f"{scratch}/in.npz", X)
        files = [f"{scratch}/model", f"--inputs={scratch}/in.npz", f"--outputs={scratch}/out.npz"]
        subprocess.run([hlo_run, *files], check=True)
        with np.load(f"{scratch}/out.npz") as outputs:
            np.testing.assert_allclose(outputs["arr_0"], expected, rtol=1e-5, err_msg=name)
    print(name, expected)


def check_advice(hlo_run: str, use_resource: bool) -> None:
    """The one feed that the error advises does without the init op."""
    with tempfile.TemporaryDirectory() as scratch:
        save_after_table(f"{scratch}/model", use_resource, looks_up=True)
        np.savez(f"{scratch}/in.npz", X, X * 10)
        command = [hlo_run, f"{scratch}/model", f"--inputs={scratch}/in.npz", f"--outputs={scratch}/out.npz"]
        error = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        feeds = re.findall(r"--feed=\S+", error)
        assert feeds == ["--feed=weights"], error
        subprocess.run([*command, *feeds], check=True)
        with np.load(f"{scratch}/out.npz") as outputs:
            np.testing.assert_array_equal(outputs["arr_0"], X * 10 * X)


def main() -> None:
    hlo_run = sys.argv[1]
    check(hlo_run, "main_op", lambda folder: save_session(folder, "main_op", True, False))
    check(hlo_run, "references", lambda folder: save_session(folder, "saved_model_main_op", False, False))
    check(hlo_run, "legacy, with strings", lambda folder: save_session(folder, "legacy_init_op", True, True))
    check(hlo_run, "objects", save_objects)
    for use_resource in (False, True):
        check(hlo_run, "after a table", functools.partial(save_after_table, use_resource=use_resource, looks_up=False))
        check_advice(hlo_run, use_resource)


if __name__ == "__main__":
    main()
