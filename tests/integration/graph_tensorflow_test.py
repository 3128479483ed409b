"""Has TensorFlow run what graph-edit writes, and compares our op signatures with its own."""

import os
import pathlib
import subprocess
import tempfile
import unittest

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import op_def_registry

v1 = tf.compat.v1
X = np.array([[1.0, -2.0], [0.5, 3.0]], np.float32)
Y = np.array([[0.25, 1.0], [-1.0, 2.0]], np.float32)
# A serialized FrontendAttributes with unit=mxu.
HINT = b"\n\x0b\n\x04unit\x12\x03mxu"
TAG = ["--op=MatMul", "--match=.", "--set=unit=mxu"]
COPY = ["--src-scope=a", "--dst-scope=b", "--replace=x=y"]


def inputs():
    return [v1.placeholder(tf.float32, [2, 2], name=name) for name in "xy"]


def nested_loops(x, weights):
    def body(i, value):
        _, value = v1.while_loop(lambda j, _: j < i, lambda j, v: (j + 1, tf.tanh(v @ weights) + x), [0, value])
        return i + 1, v1.cond(i > 1, lambda: value * 0.5, lambda: value + x)

    return tf.identity(v1.while_loop(lambda i, _: i < 4, body, [0, x])[1], name="out")


def all_nodes(graph_def):
    return [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]


def comparable(op):
    """`op` without what our signatures leave out, and with its allowed types as a set."""
    result = op_def_pb2.OpDef.FromString(op.SerializeToString())
    for field in ["summary", "description", "deprecation"]:
        result.ClearField(field)
    for arg in [*result.input_arg, *result.output_arg]:
        arg.ClearField("experimental_full_type")
    for attr in result.attr:
        if attr.allowed_values.list.type:
            attr.allowed_values.list.type[:] = sorted(set(attr.allowed_values.list.type))
    return result


class GraphEditTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def use_tf1_control_flow(self):
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)

    def edit(self, command, source, flags, target):
        output = self.folder / target
        for arguments in [command, self.folder / source, *flags, "-o", output], ["validate", output]:
            result = subprocess.run(["tools/graph-edit", *arguments], capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
        return output

    def assert_products_are_tagged(self, graph_def):
        nodes = all_nodes(graph_def)
        self.assertIn("MatMul", [node.op for node in nodes])
        for node in nodes:
            hint = node.attr["_XlaFrontendAttributes"].s if "_XlaFrontendAttributes" in node.attr else None
            self.assertEqual(hint, HINT if node.op == "MatMul" else None, node.name)

    def check_tag_and_copy_of_loops(self, expected_op):
        with tf.Graph().as_default() as graph, v1.Session() as session:
            x, _ = inputs()
            with tf.name_scope("a"):
                out = nested_loops(x, tf.constant(Y))
            expected = [session.run(out, {x: value}) for value in (X, Y)]
        self.assertIn(expected_op, [op.type for op in graph.get_operations()])
        (self.folder / "in.pbtxt").write_text(str(graph.as_graph_def(add_shapes=True)))
        self.edit("tag", "in.pbtxt", TAG, "tagged.pb")
        edited = text_format.Parse(self.edit("copy", "tagged.pb", COPY, "out.pbtxt").read_text(), v1.GraphDef())
        self.assert_products_are_tagged(edited)
        with tf.Graph().as_default(), v1.Session() as session:
            tf.import_graph_def(edited, name="")
            np.testing.assert_allclose(session.run(["a/out:0", "b/out:0"], {"x:0": X, "y:0": Y}), expected, rtol=1e-6)

    def test_tf1_loops(self):
        self.use_tf1_control_flow()
        self.check_tag_and_copy_of_loops("NextIteration")

    def test_functional_loops(self):
        self.check_tag_and_copy_of_loops("StatelessWhile")

    def test_meta_graph_with_variables(self):
        self.use_tf1_control_flow()
        with tf.Graph().as_default(), v1.Session() as session:
            x, _ = inputs()
            with tf.name_scope("a"):
                weights = v1.Variable(Y, name="weights", use_resource=True)
                bias = v1.Variable(X, name="bias", use_resource=False)
                out = nested_loops(x + bias, weights)
            v1.add_to_collection("outputs", out)
            v1.train.export_meta_graph(str(self.folder / "in.meta"))
            session.run(v1.global_variables_initializer())
            expected = [session.run(out, {x: value}) for value in (X, Y)]
            expected_gradient = session.run(tf.gradients(out, weights), {x: Y})
        self.edit("tag", "in.meta", TAG, "tagged.pbtxt")
        path = self.edit("copy", "tagged.pbtxt", COPY, "out.meta")

        with tf.Graph().as_default(), v1.Session() as session:
            v1.train.import_meta_graph(str(path))
            variables = v1.trainable_variables()
            self.assertEqual([v.op.name for v in variables], ["a/weights", "a/bias", "b/weights", "b/bias"])
            outputs = v1.get_collection("outputs") + v1.get_collection("b/outputs")
            feeds = {"x:0": X, "y:0": Y}
            session.run(v1.global_variables_initializer())
            np.testing.assert_allclose(session.run(outputs, feeds), expected, rtol=1e-6)
            # Differentiating a loop takes its context, from the collections.
            gradient = session.run(tf.gradients(outputs[1], variables[2]), feeds)
            np.testing.assert_allclose(gradient, expected_gradient, rtol=1e-5)
            # The copies are variables of their own.
            session.run([v.assign(np.zeros_like(X)) for v in variables[2:]])
            np.testing.assert_array_equal(session.run(variables[:2]), [Y, X])

    def test_saved_model(self):
        module = tf.Module()
        module.weights = tf.Variable(Y)
        module.call = tf.function(lambda x: x @ module.weights, input_signature=[tf.TensorSpec([2, 2])])
        tf.saved_model.save(module, str(self.folder / "in"), signatures=module.call)
        binary = self.edit("tag", "in", TAG, "binary")
        model = saved_model_pb2.SavedModel.FromString((binary / "saved_model.pb").read_bytes())
        self.assert_products_are_tagged(model.meta_graphs[0].graph_def)

        (self.folder / "in/saved_model.pb").unlink()
        (self.folder / "in/saved_model.pbtxt").write_text(str(model))
        text = self.edit("tag", "in", TAG, "text")
        rewritten = text_format.Parse((text / "saved_model.pbtxt").read_text(), saved_model_pb2.SavedModel())
        self.assertEqual(rewritten, model)
        for path in binary, text:
            loaded = tf.saved_model.load(str(path))
            np.testing.assert_allclose(loaded.call(X), X @ Y, rtol=1e-6)

    def test_op_signatures(self):
        ours = op_def_pb2.OpList.FromString(subprocess.check_output(["tests/integration/graph_builtin_ops"]))
        self.assertGreater(len(ours.op), 450)
        for op in ours.op:
            with self.subTest(op.name):
                if op.name == "XlaCallModule":  # It has an attribute of later releases.
                    self.assertEqual(op.attr.pop().name, "use_shardy_partitioner")
                self.assertEqual(comparable(op), comparable(op_def_registry.get(op.name)))


if __name__ == "__main__":
    unittest.main()
