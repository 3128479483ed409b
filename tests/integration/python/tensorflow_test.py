"""The installed package in one process with TensorFlow."""

import concurrent.futures
import itertools
import pickle
import threading
import unittest

import hlopipe  # Before TensorFlow. One test has the other order.

# isort: split
import keras
import tensorflow as tf
from support import check_manual, opcodes, run_python

from hlopipe.tensorflow import frontend_attributes, tag

VECTOR = tf.TensorSpec([3])
MATRIX = tf.TensorSpec([3, 3])


def tags(module, opcode):
    return [instruction.attributes for instruction in module.instructions if instruction.opcode == opcode]


def layers_of(module, opcode="dot"):
    """The values of the hint `layer`, sorted, with "-" for none."""
    return "".join(sorted(attributes.get("layer", "-") for attributes in tags(module, opcode)))


def places(module):
    return [(variable.name, variable.parameter, variable.result) for variable in module.variables]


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

    def test_captures_become_constants_unless_written(self):
        counter = Counter()
        self.assertEqual(hlopipe.lower(counter.scale, feeds={"x": [8, 3]}).variables, ())
        module = hlopipe.lower(counter.__call__, passes="default")
        self.assertEqual(places(module), [("Variable", 0, 1)])
        doubled, count = module.run()
        self.assertEqual([doubled.tolist(), module.run(count)[1].tolist()], [[22, 44, 66], [21, 42, 63]])
        [result] = hlopipe.lower(counter.__call__, variables="none", passes="default").entry.root.operands
        self.assertIn("constant({22, 44, 66})", str(result))
        self.assertEqual(counter().numpy().tolist(), [22, 44, 66])

    def test_variables_have_their_names_and_outlast_passes_and_pickling(self):
        b, other_b, a, read = (tf.Variable(i + 1.0, name=name) for i, name in enumerate(["b", "b", "a", "read"]))

        def step(x):
            b.assign_add(x * read)
            other_b.assign_add(x)
            for _ in tf.range(3):
                a.assign_add(x)

        module = pickle.loads(pickle.dumps(hlopipe.optimize(lower(step, tf.TensorSpec([])))))
        self.assertEqual(places(module), [("a", 1, 0), ("b", 2, 1), ("b_1", 3, 2)])
        self.assertEqual([variable.value for variable in module.variables], [3, 1, 2])
        self.assertEqual(module.run(10), (33, 41, 12))
        self.assertEqual(places(lower(step, tf.TensorSpec([]), variables="all"))[-1], ("read", 4, 3))

    def test_a_variable_as_an_argument(self):
        module = lower(lambda v, x: v.assign_add(x) * 2, tf.Variable([0.0] * 3), VECTOR)
        self.assertEqual(places(module), [("v", 0, 1)])
        self.assertIsNone(module.variables[0].value)
        self.assertEqual([x.tolist() for x in module.run([1, 2, 3], [1, 1, 1])], [[4, 6, 8], [2, 3, 4]])

    def test_feeds_give_shapes_to_a_function(self):
        counter = Counter()
        module = hlopipe.lower(counter.scale, feeds={"x": [8, 3]})
        self.assertEqual([str(parameter.shape) for parameter in module.entry.parameters], ["f32[8,3]", "f32[]"])
        self.assertRaisesRegex(hlopipe.Error, "'x'", hlopipe.lower, counter.scale)

    def test_a_saved_model(self):
        counter = Counter()
        tf.saved_model.save(counter, "saved", signatures={"count": counter.__call__, "scale": counter.scale})
        loaded = tf.saved_model.load("saved")
        for model, signature in itertools.product(["saved", loaded], ["count", "__call__"]):
            module = hlopipe.lower(model, signature=signature)
            self.assertEqual(places(module), [("count", 0, 1)])
            self.assertEqual(module.run()[0].tolist(), [22, 44, 66])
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

    def test_scopes_may_end_in_any_order(self):
        def suspended():
            with frontend_attributes(layer="a"):
                yield

        def function(x):
            generator = suspended()
            next(generator)
            with frontend_attributes(layer="b"):
                generator.close()
                return x @ x

        self.assertEqual(layers_of(lower(function, MATRIX)), "b")

    def test_a_scope_around_an_eager_call_is_for_that_call(self):
        for first, second in itertools.permutations([{}, {"layer": "1"}, {"layer": "2"}], 2):
            function = tf.function(lambda x: tf.sin(x), input_signature=[VECTOR])
            with frontend_attributes(first):
                function(tf.ones(3))
            with frontend_attributes(second):
                self.assertEqual(tags(hlopipe.lower(function), "sine"), [second])
            self.assertEqual(tags(lower(lambda x, function=function: function(x), VECTOR), "sine"), [{}])

    def test_a_scope_around_an_eager_gradient_is_for_that_gradient(self):
        function, x = tf.function(lambda x: tf.sin(x)).get_concrete_function(VECTOR), tf.ones(3)
        with frontend_attributes(layer=1):
            on_tape(function, x)
        self.assertEqual(tags(lower(lambda x: on_tape(function, x), VECTOR), "cosine"), [{}])


def on_tape(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


def symbolically(function, x):
    return tf.gradients(function(x), x)[0]


def square(x, layer):
    with frontend_attributes(layer=layer):
        return x @ x


def three_layers(x):
    y = square(x, "a")
    return square(y @ y, "b")


class DerivedTest(unittest.TestCase):
    def check_gradients(self, function, expected):
        """Each dot has two in its gradient."""
        for gradient in on_tape, symbolically:
            with self.subTest(gradient=gradient.__name__):
                module = lower(lambda x, gradient=gradient: gradient(function, x) @ x, MATRIX)
                backward = [i for i in module.instructions if i.opcode == "dot" and "grad" in i.metadata.op_name]
                self.assertEqual("".join(sorted(i.attributes.get("layer", "-") for i in backward)), expected)
                self.assertEqual(module.entry.root.operands[0].attributes, {})

    def test_gradients(self):
        self.check_gradients(three_layers, "--aabb")

    def test_gradients_of_calls(self):
        product = tf.function(lambda x: x @ x)

        def function(x):
            for layer in "ab":
                with frontend_attributes(layer=layer):
                    x = product(x)
            return tf.function(three_layers)(product(x))

        self.check_gradients(function, "----aaaabbbb")

    def test_gradients_of_loops_and_branches(self):
        def loop(x):
            return tf.while_loop(lambda x: x[0, 0] < 9, lambda x: [three_layers(x)], [x], maximum_iterations=2)[0]

        def branches(x):
            return tf.cond(x[0, 0] > 0, lambda: three_layers(x), lambda: square(x, "c"))

        def in_scope(x, function):
            with frontend_attributes(layer="o"):
                return function(x)

        self.check_gradients(loop, "--aabb")
        self.check_gradients(branches, "--aabbcc")
        self.check_gradients(lambda x: in_scope(x, loop), "aabboo")
        self.check_gradients(lambda x: in_scope(x, branches), "aabbccoo")

    def test_custom_gradients(self):
        @tf.custom_gradient
        def custom(x):
            return tf.sin(x), lambda dy: tf.tanh(dy)

        def function(x):
            with frontend_attributes(layer="a"):
                x = custom(x)
            return custom(x)

        for gradient in on_tape, symbolically:
            self.assertEqual(layers_of(lower(lambda x, f=gradient: f(function, x), MATRIX), "tanh"), "-a")
        recomputed = lower(lambda x: on_tape(tf.recompute_grad(three_layers), x), MATRIX)
        self.assertEqual(set(layers_of(recomputed)), set("-ab"))

    def test_a_sum_of_gradients_has_what_its_terms_share(self):
        for gradient in on_tape, symbolically:
            module = lower(lambda x, f=gradient: f(lambda x: square(x, "a"), x), MATRIX)
            self.assertEqual(layers_of(module, "add"), "a")
            module = lower(lambda x, f=gradient: f(lambda x: square(x, "a") - square(x, "b"), x), MATRIX)
            self.assertEqual(set(layers_of(module, "add")), {"-"})

    def test_the_scope_of_a_gradient_is_around_those_of_the_ops(self):
        def function(x):
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = square(x, "a")
            with frontend_attributes(layer="b", phase="backward"):
                return tape.gradient(y, x)

        self.assertEqual(tags(lower(function, MATRIX), "dot"), [{"layer": "a", "phase": "backward"}] * 2)

    def test_vectorized_map(self):
        batch = tf.TensorSpec([5, 3, 3])
        for function in three_layers, tf.function(three_layers):
            self.assertEqual(layers_of(lower(lambda x, f=function: tf.vectorized_map(f, x), batch)), "-ab")
        each = lower(lambda x: tf.vectorized_map(lambda row: on_tape(three_layers, row), x), batch)
        self.assertEqual(layers_of(each), "---aaabb")


class KerasTest(unittest.TestCase):
    def layers(self, model):
        """The hint `layer` of each dot, in order."""
        return "".join(attributes.get("layer", "-") for attributes in tags(lower(lambda x: model(x), MATRIX), "dot"))

    def test_a_functional_model(self):
        inputs = keras.Input([3])
        x = keras.layers.Dense(3)(inputs)
        with frontend_attributes(layer="a"):
            shared = keras.layers.Dense(3)
            x = shared(x)
        with frontend_attributes(layer="b"):
            x = keras.ops.matmul(shared(x), tf.eye(3))
            model = keras.Model(inputs, x)
        self.assertEqual(self.layers(model), "-abb")
        model.compute_output_spec(inputs)
        self.assertEqual(self.layers(shared), "a")

    def test_a_sequential_model(self):
        earlier = keras.layers.Dense(3)
        model = keras.Sequential([keras.Input([3]), keras.layers.Dense(3)])
        with frontend_attributes(layer="a"):
            model.add(earlier)
            with frontend_attributes(layer="b"):
                inner = keras.layers.Dense(3)
            model.add(inner)
        self.assertEqual(self.layers(model), "-ab")

    def test_a_subclass_keeps_only_the_scopes_in_which_it_was_built(self):
        class Block(keras.Layer):
            def build(self, shape):
                self.first = keras.Sequential([keras.layers.Dense(3)])
                with frontend_attributes(layer="a"):
                    self.second = keras.layers.Dense(3)

            def call(self, x):
                return self.second(self.first(x))

        block = Block()
        with frontend_attributes(layer="b"):
            block(tf.ones([3, 3]))
            self.assertEqual(self.layers(block), "ba")
            inside = Block()
        self.assertEqual([self.layers(block), self.layers(inside)], ["-a", "ba"])
        self.assertEqual(Block.from_config(block.get_config()).name, block.name)

    def test_a_layer_inside_time_distributed(self):
        dense = keras.layers.Dense(2)
        tag(dense, layer="a")
        wrapper = keras.layers.TimeDistributed(dense)
        self.assertEqual(self.layers(lambda x: wrapper(x[None])), "aaa")

    def test_a_layer_inside_bidirectional(self):
        with frontend_attributes(layer="a"):
            forward = keras.layers.SimpleRNN(2, unroll=True)
        backward = keras.layers.SimpleRNN(2, unroll=True, go_backwards=True)
        for options, expected in ({}, "a"), ({"backward_layer": backward}, "-a"):
            both = keras.layers.Bidirectional(forward, **options)
            self.assertEqual(set(self.layers(lambda x, both=both: both(x[None]))), set(expected))

    def test_layers_that_are_equal_and_have_no_hash(self):
        class Square(keras.Layer):
            def __eq__(self, other):
                return isinstance(other, Square)

            def call(self, x):
                return x @ x

        tagged, plain = Square(), Square()
        tag(tagged, layer="a")
        self.assertEqual([self.layers(tagged), self.layers(plain)], ["a", "-"])

    def test_tags_the_layers_of_a_loaded_model(self):
        keras.Sequential([keras.Input([3]), *(keras.layers.Dense(3) for _ in range(3))]).save("model.keras")
        model = keras.models.load_model("model.keras")
        function = tf.function(lambda x: model(x), input_signature=[MATRIX])
        self.assertEqual(layers_of(hlopipe.lower(function)), "---")
        tag(model.layers[1], layer="a")
        self.assertEqual(layers_of(hlopipe.lower(function)), "--a")
        tag(model, {"layer": "m"})
        model.export("exported", input_signature=[MATRIX], verbose=False)
        self.assertEqual(layers_of(hlopipe.lower("exported")), "amm")
        self.assertRaisesRegex(TypeError, "Keras layer", tag, function, layer="a")


if __name__ == "__main__":
    unittest.main()
