"""The installed package in one process with TensorFlow."""

import concurrent.futures
import threading
import unittest

import hlopipe  # Before TensorFlow. One test has the other order.

# isort: split
import tensorflow as tf
from support import check_manual, opcodes, run_python

from hlopipe.tensorflow import frontend_attributes

VECTOR = tf.TensorSpec([3])


def tags(module, opcode):
    return [instruction.attributes for instruction in module.instructions if instruction.opcode == opcode]


def lower(function, *specs, **options):
    return hlopipe.lower(tf.function(function).get_concrete_function(*specs), **options)


class Counter(tf.Module):
    def __init__(self):
        self.count = tf.Variable([1.0, 2.0, 3.0])
        self.offset = tf.constant([10.0, 20.0, 30.0])

    @tf.function(input_signature=[])
    def __call__(self):
        self.count.assign_add(self.offset)
        return self.count * 2

    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x"), tf.TensorSpec([], name="bias")])
    def scale(self, x, bias):
        return x * self.count + bias


class LowerTest(unittest.TestCase):
    def test_a_graph(self):
        with tf.Graph().as_default() as graph:
            x = tf.compat.v1.placeholder(tf.float32, [4], name="x")
            left, right = tf.split(x, 2)
            y = tf.sin(right) * 1
        whole = hlopipe.lower(graph, fetches=[y, left])
        self.assertEqual(str(whole.entry.root.shape), "(f32[2], f32[2])")
        self.assertEqual(str(hlopipe.lower(graph.as_graph_def(), fetches=[y, left])), str(whole))
        part = hlopipe.lower(graph, feeds=right, fetches=y, passes="default")
        self.assertEqual(opcodes(part), ["parameter", "sine", "tuple"])

    def test_a_function_keeps_the_order_of_inputs_and_outputs(self):
        module = lower(lambda unused, x: (tf.reduce_sum(x), x), tf.TensorSpec([2], tf.int32), VECTOR)
        self.assertEqual([str(parameter.shape) for parameter in module.entry.parameters], ["s32[2]", "f32[3]"])
        self.assertEqual(str(module.entry.root.shape), "(f32[], f32[3])")

    def test_captures_become_constants(self):
        counter = Counter()
        [result] = hlopipe.lower(counter.__call__, passes="default").entry.root.operands
        self.assertIn("constant({22, 44, 66})", str(result))
        self.assertEqual(counter().numpy().tolist(), [22, 44, 66])

    def test_feeds_give_shapes_to_a_function(self):
        counter = Counter()
        module = hlopipe.lower(counter.scale, feeds={"x": [8, 3]})
        self.assertEqual([str(parameter.shape) for parameter in module.entry.parameters], ["f32[8,3]", "f32[]"])
        self.assertRaisesRegex(hlopipe.Error, "'x'", hlopipe.lower, counter.scale)

    def test_a_saved_model(self):
        counter = Counter()
        tf.saved_model.save(counter, "saved", signatures={"count": counter.__call__, "scale": counter.scale})
        self.assertIn("{22, 44, 66}", str(hlopipe.lower("saved", signature="count", passes="default")))
        loaded = tf.saved_model.load("saved")
        self.assertIn("{22, 44, 66}", str(hlopipe.lower(loaded, signature="count", passes="default")))
        self.assertRaisesRegex(hlopipe.Error, "serving_default.*count.*scale", hlopipe.lower, loaded)

    def test_a_keras_model(self):
        model = tf.keras.Sequential([tf.keras.Input([3]), tf.keras.layers.Dense(2, "relu")])
        self.assertRaisesRegex(TypeError, "tf.function", hlopipe.lower, model)
        self.assertRaisesRegex(TypeError, "input_signature", hlopipe.lower, tf.function(lambda x: x))
        self.assertIn("dot", opcodes(lower(model, tf.TensorSpec([4, 3]), passes="default")))

    def test_after_tensorflow_was_imported(self):
        code = """import tensorflow as tf, hlopipe
f = tf.function(lambda: tf.constant(3.0) * 2)
print(f().numpy(), hlopipe.lower(f, passes="default").entry.root.operands[0])"""
        self.assertRegex(run_python(code), r"^6\.0 .* constant\(6\)")

    def test_manual(self):
        check_manual(self, "tensorflow")


class TagTest(unittest.TestCase):
    def test_scopes_nest_key_by_key(self):
        def function(x):
            with frontend_attributes({"a.b": "é" * 100}, layer=1):
                with frontend_attributes(layer=2, fast=True), frontend_attributes():
                    x = tf.sin(x)
                x = tf.cos(x)
            return tf.tanh(x)

        module = lower(function, VECTOR, passes="default")
        self.assertEqual(tags(module, "sine"), [{"a.b": "é" * 100, "layer": "2", "fast": "true"}])
        self.assertEqual(tags(module, "cosine"), [{"a.b": "é" * 100, "layer": "1"}])
        self.assertEqual(tags(module, "tanh"), [{}])

    def test_one_function_is_called_in_several_scopes(self):
        @tf.function
        def inner(x):
            with frontend_attributes(unit="vector"):
                return tf.sin(x)

        def outer(x):
            for layer in (1, 2):
                with frontend_attributes(layer=layer, unit="matrix"):
                    x = inner(x)
            return inner(x)

        expected = [{"layer": "1", "unit": "vector"}, {"layer": "2", "unit": "vector"}, {"unit": "vector"}]
        self.assertEqual(tags(lower(outer, VECTOR, passes="default"), "sine"), expected)

    def test_reaches_into_branches_and_loops(self):
        def function(x, n):
            with frontend_attributes(layer=1):
                while n > 0:
                    x = tf.sin(x) if x[0] > 0 else tf.cos(x)
                    n -= 1
            return x

        module = lower(function, VECTOR, tf.TensorSpec([], tf.int32))
        self.assertEqual(tags(module, "sine") + tags(module, "cosine"), [{"layer": "1"}] * 2)

    def test_covers_graphs_that_begin_inside(self):
        with frontend_attributes(layer=1):
            self.assertEqual(tf.add(1, 2).numpy(), 3)
            self.assertEqual(tags(lower(lambda x: tf.sin(x), VECTOR), "sine"), [{"layer": "1"}])
            with tf.Graph().as_default() as graph:
                x = tf.constant(2.0)
        with graph.as_default():
            tf.sin(x)
        module = hlopipe.lower(graph)
        self.assertEqual(tags(module, "constant") + tags(module, "sine"), [{"layer": "1"}, {}])

    def test_threads_have_their_own_scopes_in_one_graph(self):
        graph = tf.Graph()
        all_inside = threading.Barrier(4)

        def build(i):
            with graph.as_default(), frontend_attributes(thread=i):
                all_inside.wait()
                constant = tf.constant(i)
                all_inside.wait()
            return constant

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            module = hlopipe.lower(graph, fetches=list(pool.map(build, range(4))))
        self.assertEqual([x.attributes for x in module.entry.root.operands], [{"thread": str(i)} for i in range(4)])

    def test_an_exception_ends_the_scope(self):
        with tf.Graph().as_default():
            with self.assertRaises(KeyError), frontend_attributes(layer=1):
                raise KeyError
            self.assertNotIn("_XlaFrontendAttributes", tf.constant(1).op.node_def.attr)

    def test_refuses_what_hlo_cannot_hold(self):
        self.assertRaisesRegex(ValueError, "'a b' does not match", frontend_attributes, {"a b": "1"})
        self.assertRaisesRegex(TypeError, "list", frontend_attributes, {"a": [1]})


if __name__ == "__main__":
    unittest.main()
