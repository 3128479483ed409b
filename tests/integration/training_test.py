"""Training steps that hlo-run repeats give TensorFlow's losses and variables, on both backends."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import hlopipe
from hlopipe.tensorflow import frontend_attributes, tag

HLO_OPT, HLO_RUN = sys.argv.pop(1), sys.argv.pop(1)
STEPS = 20
BACKENDS = ("interpreter", "cpu")
layers = keras.layers
v1 = tf.compat.v1


def tool(*arguments):
    """What it says on standard error."""
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def run(model, inputs, *flags):
    """The results, and by their names the variables among them."""
    np.savez("in.npz", *inputs)
    note = tool(HLO_RUN, model, "--inputs=in.npz", "--outputs=out.npz", *flags)
    with np.load("out.npz") as archive:
        results = [archive[f"arr_{i}"] for i in range(len(archive))]
    return results, {name: results[int(i)] for name, i in re.findall(r"^  (.*): .*, result (\d+)", note, re.MULTILINE)}


def assert_close(actual, expected, message=""):
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-4, err_msg=message)


class KerasTest(unittest.TestCase):
    def setUp(self):
        keras.utils.set_random_seed(0)
        self.random = np.random.default_rng(0)

    def check(self, model, optimizer, xs, ys, backward_dots):
        """`backward_dots` has the layer of each."""
        optimizer.build(model.trainable_variables)

        def step(x, y):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(model(x, training=True) - y))
            optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
            return loss

        signature = [tf.TensorSpec(xs.shape[1:], xs.dtype, "x"), tf.TensorSpec(ys.shape[1:], ys.dtype, "y")]
        step = tf.function(step, input_signature=signature)
        variables = {variable.path: variable for variable in model.variables + optimizer.variables}
        root = tf.Module()
        # A model does not track its seed states.
        root.model, root.optimizer, root.variables_of_model = model, optimizer, model.variables
        folder = self.id()
        tf.saved_model.save(root, folder, signatures=step)
        module = hlopipe.lower(step, passes="default")
        losses = [step(x, y) for x, y in zip(xs, ys, strict=True)]
        self.assertLess(np.mean(losses[-5:]), 0.8 * np.mean(losses[:5]))

        written = sorted(name for name in variables if not name.endswith("learning_rate"))
        for backend in BACKENDS:
            results, trained = run(folder, [xs, ys], f"--steps={STEPS}", f"--backend={backend}")
            assert_close(results[0], losses, backend)
            self.assertEqual(list(trained), written)
            for name, value in trained.items():
                assert_close(value, variables[name].numpy(), f"{backend}: {name}")

        self.assertEqual([variable.name for variable in module.variables], written)
        state = ()
        for x, y, expected in zip(xs, ys, losses, strict=True):
            loss, *state = module.run(x, y, *state)
            assert_close(loss, expected)

        for lowered in module, hlopipe.lower(folder, passes="default"):
            dots = [i for i in lowered.instructions if i.opcode == "dot" and "gradient_tape" in i.metadata.op_name]
            self.assertEqual(sorted(dot.attributes.get("layer") for dot in dots), backward_dots)
            updates = [i for i in lowered.instructions if f"{optimizer.name}/" in i.metadata.op_name]
            self.assertEqual({str(update.attributes) for update in updates}, {"{}"})

    def test_adam_with_batch_norm_and_dropout(self):
        inputs = keras.Input([6])
        with frontend_attributes(layer="hidden"):
            # Batch norm would cancel a bias, whose gradient would be rounding errors that Adam scales up.
            x = layers.Dense(16, use_bias=False)(inputs)
        x = layers.Dropout(0.25)(layers.ReLU()(layers.BatchNormalization()(x)))
        with frontend_attributes(layer="output"):
            model = keras.Model(inputs, layers.Dense(2)(x))
        xs = self.random.normal(size=(STEPS, 32, 6)).astype(np.float32)
        self.check(model, keras.optimizers.Adam(0.02), xs, xs[..., :2] * 2, ["hidden", "output", "output"])

    def test_an_embedding_with_adagrad(self):
        embedding, dense = layers.Embedding(12, 8), layers.Dense(2)
        model = keras.Sequential([keras.Input([4], dtype="int32"), embedding, layers.Flatten(), dense])
        tag(dense, layer="output")
        tag(embedding, layer="embedding")
        ids = self.random.integers(0, 10, (STEPS, 16, 4), np.int32)
        targets = ids.sum(axis=-1, keepdims=True).astype(np.float32) / 10
        self.check(model, keras.optimizers.Adagrad(0.1), ids, targets, ["output", "output"])


class Model(tf.Module):
    def __init__(self):
        self.total = tf.Variable([1.0, 2.0])
        self.first, self.second = tf.Variable(1.0, name="twin"), tf.Variable(2.0, name="twin")
        self.calls, self.evens = tf.Variable(1, name="calls"), tf.Variable(0, name="evens")
        self.scale = tf.Variable(3.0, name="scale")
        self.offset = tf.constant([0.5] * 200)
        self.generator = tf.random.Generator.from_seed(1)

    @tf.function(input_signature=[tf.TensorSpec([2], name="x")])
    def step(self, x):
        self.add(x)
        first = self.first.read_value()
        self.first.assign(self.second)
        self.second.assign(first)
        if self.calls % 2 == 0:  # Not in the first step.
            self.evens.assign_add(1)
        self.calls.assign_add(1)
        return tf.reduce_sum(self.total) + self.generator.normal([])

    @tf.function(input_signature=[tf.TensorSpec([2], name="x")])
    def add(self, x):
        for _ in tf.range(2):
            self.total.assign_add(x * self.scale + self.offset[:2])


class StateTest(unittest.TestCase):
    X = np.float32([1, -2])

    def test_every_kind_of_write(self):
        model = Model()
        tf.saved_model.save(model, "writes", signatures=model.step)
        losses = [model.step(self.X) for _ in range(5)]
        expected = {"StateVar": model.generator.state, "calls": model.calls, "evens": model.evens}
        expected |= {"first": model.first, "second": model.second, "total": model.total}
        for backend in *BACKENDS, "simulator":
            results, trained = run("writes", [self.X], "--steps=5", f"--backend={backend}", "--check")
            assert_close(results[0], losses)
            self.assertEqual(list(trained), list(expected))
            for name, value in trained.items():
                np.testing.assert_array_equal(value, expected[name], name)
        self.assertEqual(run("writes", [self.X], "--variables=all")[1]["scale"], 3)
        self.assertEqual(len(run("writes", [self.X], "--variables=none")[0]), 1)

        # As HLO and a file of values, in two runs.
        tool(HLO_OPT, "writes", "--variables-file=state.npz", "-o", "step.hlo")
        flags = ["--inputs=state.npz", "--variables-file=state.npz"]
        assert_close(run("step.hlo", [self.X], *flags, "--steps=2")[0][0], losses[:2])
        assert_close(run("step.hlo", [self.X], *flags, "--steps=3")[0][0], losses[2:])
        tool(HLO_OPT, "writes", "--weights=parameters", "--min-weight-bytes=64", "-o", "step.hlo")
        assert_close(run("step.hlo", [self.X], "--inputs=weights.npz", "--steps=5")[0][0], losses)
        np.savez("named.npz", calls=np.int32(40))
        self.assertEqual(run("writes", [self.X], "--inputs=named.npz")[1]["calls"], 41)

    def test_steps_that_return_nothing(self):
        model, alone = Model(), tf.Module()
        quiet = tf.function(lambda x: model.add(x) or {}, input_signature=model.add.input_signature)
        tf.saved_model.save(model, "quiet", signatures=quiet)
        alone.variables_of_add, alone.add = [model.total, model.scale], model.add
        tf.saved_model.save(alone, "alone")
        model.add(self.X)
        for arguments in ["quiet"], ["quiet", "--signature=add"], ["alone"]:
            [total], _ = run(arguments[0], [self.X], *arguments[1:])
            assert_close(total, model.total)

    def test_a_name_means_the_same_variable_in_all_signatures(self):
        model = Model()
        model.bump = tf.function(lambda: model.second.assign_add(1), input_signature=[])
        tf.saved_model.save(model, "twins", signatures=model.step)
        for source in "twins", tf.saved_model.load("twins"):
            [bumped] = hlopipe.lower(source, signature="bump").variables
            self.assertEqual((bumped.name, bumped.value), ("second", 2))
            self.assertIn(bumped.name, [v.name for v in hlopipe.lower(source).variables if v.value.tolist() == 2])

    def test_another_signature_takes_the_trained_variables(self):
        model = Model()
        evaluate = tf.function(lambda: model.total * model.first + model.scale, input_signature=[])
        tf.saved_model.save(model, "two", signatures={"train": model.step, "evaluate": evaluate})
        run("two", [self.X], "--signature=train", "--steps=3", "--variables-file=state.npz")
        for _ in range(3):
            model.step(self.X)
        with np.load("state.npz") as state:
            assert_close(state["total"], model.total)
        with self.assertRaisesRegex(AssertionError, "does not take as a variable.* add --variables=all"):
            run("two", [], "--signature=evaluate", "--inputs=state.npz")
        flags = ["--inputs=state.npz", "--variables-file=state.npz", "--variables=all"]
        assert_close(run("two", [], "--signature=evaluate", *flags)[0][0], evaluate())
        assert_close(run("two", [self.X], "--signature=train", *flags)[0][0], model.step(self.X))

    def check_every_source(self, model):
        """Three of the model's steps give its `total`, whichever way it comes."""
        tf.saved_model.save(model, self.id())
        loaded = tf.saved_model.load(self.id())
        modules = [hlopipe.lower(model.step)]
        modules += [hlopipe.lower(source, signature="step") for source in (self.id(), loaded)]
        for _ in range(3):
            model.step()
        for module in modules:
            state = ()
            for _ in range(3):
                state = module.run(*state)
            assert_close(state[[variable.name for variable in module.variables].index("total")], model.total)

    def test_a_step_with_tables(self):
        keys, model = tf.constant([30, 10, 20], tf.int64), tf.Module()
        model.total = tf.Variable(tf.zeros(8), name="total")
        model.ids = tf.lookup.StaticVocabularyTable(tf.lookup.KeyValueTensorInitializer(keys, keys // 10), 5)
        model.rows = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [0.5, 0.25])
        model.rows.insert(keys[:2], [[1.0, 2.0], [3.0, 4.0]])
        look_up = tf.function(model.rows.lookup)

        def step():
            for key in tf.range(10, 50, 10, tf.int64):
                if key != 20:
                    model.total.scatter_nd_add(model.ids[key[None, None]], look_up(key)[1:])

        model.step = tf.function(step, input_signature=[])
        self.check_every_source(model)

    def test_a_compiled_step_draws_the_numbers_of_xla(self):
        model = tf.Module()
        model.total, model.generator = tf.Variable(tf.zeros(8), name="total"), tf.random.Generator.from_seed(1)

        def step():
            seed = model.generator.make_seeds(1)[:, 0]
            model.total.assign_add(tf.nn.experimental.stateless_dropout(model.generator.normal([8]), 0.5, seed))

        model.step = tf.function(step, input_signature=[], jit_compile=True)
        self.check_every_source(model)

    def test_each_step_draws_other_random_numbers(self):
        for seed in None, 7:
            with tf.Graph().as_default() as graph:
                tf.random.uniform([8], seed=seed)
            Path("random.pb").write_bytes(graph.as_graph_def().SerializeToString())
            for backend in BACKENDS:
                [numbers], _ = run("random.pb", [], "--steps=3", f"--backend={backend}")
                self.assertEqual(len(np.unique(numbers)), 24)

    def test_tf1_graphs_start_from_their_initializers_or_their_checkpoint(self):
        xs = np.random.default_rng(0).normal(size=(STEPS, 8, 4)).astype(np.float32)
        for use_resource in False, True:
            with tf.Graph().as_default() as graph, v1.variable_scope("", use_resource=use_resource):
                x = v1.placeholder(tf.float32, [8, 4], "x")
                w = v1.get_variable("w", [4, 1], initializer=v1.glorot_uniform_initializer(seed=1))
                frozen = v1.get_variable("frozen", initializer=2.0, trainable=False)
                loss = tf.reduce_mean(tf.square(x @ w * frozen - 1), name="loss")
                with tf.control_dependencies([loss]):
                    train = v1.train.AdamOptimizer(0.1).minimize(loss, name="train")
                Path("graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
                with v1.Session() as session:
                    session.run(v1.global_variables_initializer())
                    folder = f"session_{use_resource}"
                    v1.saved_model.simple_save(session, folder, {"x": x}, {"loss": loss})
                    losses = [session.run([loss, train], {x: batch})[0] for batch in xs]
                    trained = session.run(w)
            for model, backend in zip(["graph.pb", folder], BACKENDS, strict=True):
                flags = ["--fetch=loss", "--fetch=train", f"--steps={STEPS}", f"--backend={backend}"]
                results, variables = run(model, [xs], *flags)
                assert_close(results[0], losses)
                assert_close(variables["w"], trained)


if __name__ == "__main__":
    unittest.main()
