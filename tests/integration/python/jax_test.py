"""The installed package in one process with JAX, and its passes inside XLA."""

import os
import unittest
import warnings
from pathlib import Path

import jax  # Before hlopipe. One test has the other order.
import jax.numpy as jnp
import numpy as np
from jax.experimental.compilation_cache import compilation_cache
from jax.experimental.xla_metadata import set_xla_metadata
from jax_programs import random_program
from support import DENSE, check_manual, opcodes, run_python

import hlopipe

jax.config.update("jax_num_cpu_devices", 2)

# These leave the work to our passes.
UNSIMPLIFIED = {"xla_disable_hlo_passes": "algsimp,cse,constant_folding,fusion,fusion-wrapper,transpose-folding"}
X, Y = np.random.default_rng(0).normal(size=(2, 4, 4)).astype(np.float32)


def negate_twice(x):
    return jnp.negative(jnp.negative(x))


def swap_in_a_loop(x, y):
    a, b = jax.lax.fori_loop(0, 3, lambda i, pair: (pair[1], jnp.tanh(pair[0] @ pair[1].T)), (x, y))
    return negate_twice(a).T, x, b.sum(axis=0)


def update(x, y):
    z = jnp.sin(x) * 1
    return jax.lax.dynamic_update_slice(z, y[:1], (1, 0)), z, jax.lax.dynamic_update_slice(x, y[:1], (2, 0))


FUNCTIONS = {
    "identities": lambda x, y: (negate_twice(x), x * 1, jnp.sin(y), jnp.sin(y), jnp.ones(3) + 1),
    "loop": swap_in_a_loop,
    "update": update,
    "scan": lambda x, y: jax.lax.scan(lambda c, row: (c + row, c * 1), x[0], y),
    "branch": lambda x, y: jax.lax.cond(x[0, 0] > 0, lambda: (x, y), lambda: (y, x + 0)),
    "sort": lambda x, y: (jnp.sort(x * 1), x, jnp.argsort(y), jnp.cumsum(y, 1)),
    "layouts": lambda x, y: (jnp.linalg.solve(x + 4 * jnp.eye(4), y.T).T, x.T.reshape(2, 8).T.T),
    "gradient": jax.grad(lambda x, y: jax.nn.softmax(x.T @ y).var(), argnums=(0, 1)),
    "bfloat16": lambda x, y: negate_twice(x.astype(jnp.bfloat16) @ y.astype(jnp.bfloat16)).astype(jnp.float32),
    "random": lambda x, y: x + jax.random.normal(jax.random.key(0), y.shape),
}


def run(function, **options):
    return jax.tree.map(np.asarray, jax.jit(function, **options)(jnp.array(X), jnp.array(Y)))


class RegisterTest(unittest.TestCase):
    def assert_same_values(self, function, passes, **options):
        expected = run(function, **options)
        modules = []
        with hlopipe.jax.register(passes, on_module=modules.append):
            actual = run(function, **options)
        self.assertTrue(modules)
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-6), actual, expected)

    def test_gives_the_same_values(self):
        for name, function in FUNCTIONS.items():
            with self.subTest(name):
                self.assert_same_values(function, "defuser,default")
            with self.subTest(name, simplified=False):
                self.assert_same_values(function, "default", compiler_options=UNSIMPLIFIED)

    def test_keeps_scatters_in_their_fusions(self):
        self.assert_same_values(lambda x, y: (x.at[np.array([0, 2])].add(y[:2]), x), "defuser,default")

    def test_keeps_the_donations_of_a_function_that_stays_as_it_is(self):
        with hlopipe.jax.register():
            compiled = jax.jit(lambda x: x + 1, donate_argnums=0).lower(X).compile()
        self.assertIn("input_output_alias={ {}: (0, {}, may-alias) }", compiled.as_text())
        self.assertEqual(compiled.memory_analysis().alias_size_in_bytes, X.nbytes)

    def test_keeps_shardings(self):
        mesh = jax.sharding.Mesh(jax.devices(), "rows")
        rows = jax.NamedSharding(mesh, jax.P("rows"))
        options = {"in_shardings": rows, "out_shardings": rows}
        self.assert_same_values(lambda x, y: negate_twice(x.T @ y) + x.sum(), "defuser,default", **options)
        with hlopipe.jax.register("defuser"):
            self.assertEqual(jax.jit(jnp.sin)(jax.device_put(X, rows)).sharding, rows)

    def test_xla_compiles_what_the_passes_leave(self):
        def function(x):
            with set_xla_metadata(layer="1"):
                return jnp.sin(negate_twice(x))

        jitted = jax.jit(function, compiler_options=UNSIMPLIFIED)
        self.assertIn("negate(", jitted.lower(X).compile().as_text())
        modules = []
        with hlopipe.jax.register(on_module=modules.append):
            self.assertNotIn("negate(", jitted.lower(X).compile().as_text())
        [module] = modules
        self.assertEqual(opcodes(module), ["parameter", "sine"])
        self.assertEqual(module.entry.root.attributes, {"layer": "1"})
        self.assertEqual(module.entry.root.metadata.source_file, __file__)
        self.assertIn(("algsimp", "eliminated", "layer"), [(e.pass_name, e.kind, e.key) for e in module.audit])
        self.assertIn("negate(", jitted.lower(X).compile().as_text())

    def test_caches_neither_skip_the_passes_nor_keep_their_results(self):
        jax.config.update("jax_compilation_cache_dir", "cache")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        compilation_cache.reset_cache()
        self.addCleanup(compilation_cache.reset_cache)
        self.addCleanup(jax.config.update, "jax_compilation_cache_dir", None)
        jitted = jax.jit(lambda x: x + 1)
        modules = []
        jitted(X)
        registration = hlopipe.jax.register(on_module=modules.append)
        with hlopipe.jax.register("dce"):
            pass
        jitted(X)
        jitted(X[0])
        self.assertEqual((len(modules), len(list(Path("cache").iterdir()))), (2, 1))
        registration.unregister()
        registration.unregister()
        jitted(X[0])
        self.assertEqual((len(modules), len(list(Path("cache").iterdir()))), (2, 2))

    def test_reports_errors(self):
        self.assertRaisesRegex(hlopipe.Error, "algsimpl", hlopipe.jax.register, "algsimpl")
        with hlopipe.jax.register(timeout=0), self.assertRaisesRegex(Exception, "ran out of time"):
            jax.jit(jnp.sin)(X)


def adam_step(weights, moments, batch):
    def loss(weights):
        hidden, _ = jax.lax.scan(lambda h, w: (jnp.tanh(negate_twice(h) @ w), None), batch, weights["layers"])
        return jnp.mean((hidden @ weights["out"].T * 1 - batch) ** 2)

    value, gradients = jax.value_and_grad(loss)(weights)
    first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, moments[0], gradients)
    second = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, moments[1], gradients)
    weights = jax.tree.map(lambda w, m, v: w * 1 - 0.01 * m / (jnp.sqrt(v) + 1e-3), weights, first, second)
    return weights, (first, second), value


DONATING = FUNCTIONS | {
    "swapped": lambda x, y: (negate_twice(y), x * 1),
    "swapped and changed": lambda x, y: (y.T * 1 + 1, negate_twice(x)[::-1]),
    "passed through": lambda x, y: (x, negate_twice(y) + x),
    "returned twice": lambda x, y: (x * 1, negate_twice(x), y),
    "updated": lambda x, y: (x.at[0].set(y[1] * 1), y.at[np.array([0, 2])].add(negate_twice(x)[:2])),
    "updated and read": lambda x, y: ((x * 1).at[0].set(0) @ negate_twice(x), y + 1),
    "updated and dropped": lambda x, y: (jnp.sin(x.at[0].set(y[0]) @ y) * 1, y + 1),
}
# XLA leaves all identities to the passes, but wraps each operation in a fusion, without which it cannot run a scatter.
WRAPPED = {"xla_disable_hlo_passes": "algsimp,cse,constant_folding,fusion"}
PIPELINES = [
    ("defuser,default", {}),
    ("defuser,default", WRAPPED),
    ("defuser,algsimp,hlo-memory-scheduler,cse", WRAPPED),
]


def forms(module):
    return sorted(i.opcode for computation in module.computations for i in computation.instructions)


class DonationTest(unittest.TestCase):
    def setUp(self):
        self.enterContext(warnings.catch_warnings())
        warnings.filterwarnings("ignore", ".*donated")

    def compile(self, function, arguments, donated, passes, options):
        """Returns the function as compiled with the passes, and whether those changed it."""
        jitted = jax.jit(function, donate_argnums=donated, compiler_options=options)
        given, left = [], []
        # XLA runs them in this order.
        with hlopipe.jax.register("none", on_module=given.append), hlopipe.jax.register(passes, on_module=left.append):
            compiled = jitted.lower(*arguments).compile()
        return compiled, forms(given[-1]) != forms(left[-1])

    def check(self, function, arguments, donated, passes, options):
        """Compares with a run without a registration, and returns whether the passes changed the module."""
        expected = jax.jit(function, compiler_options=options)(*arguments)
        ours, is_changed = self.compile(function, arguments, donated, passes, options)
        arrays = [jax.device_put(argument, may_alias=False) for argument in arguments]
        for actual, wanted in zip(jax.tree.leaves(ours(*arrays)), jax.tree.leaves(expected), strict=True):
            tolerance = 0 if actual.dtype == np.int32 else 1e-5
            np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance)
        for array, argument in zip(arrays, arguments, strict=True):
            if not array.is_deleted():
                np.testing.assert_array_equal(array, argument, "an argument was overwritten")
        return is_changed

    def test_training(self):
        weights = {"layers": np.stack([X, Y, X.T]) / 2, "out": Y}
        moments = (jax.tree.map(np.zeros_like, weights),) * 2

        def train(step):
            state, losses = jax.device_put((weights, moments), may_alias=False), []
            for _ in range(5):
                *state, loss = step(*state, X)
                losses.append(loss)
            self.assertLess(losses[-1], losses[0])
            return state, losses

        expected = train(jax.jit(adam_step, donate_argnums=(0, 1)))
        for passes, options in PIPELINES:
            with self.subTest(passes, options=options):
                ours, is_changed = self.compile(adam_step, (weights, moments, X), (0, 1), passes, options)
                self.assertTrue(is_changed)
                jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-6), train(ours), expected)

    def test_gives_the_same_values(self):
        for name, function in DONATING.items():
            with self.subTest(name):
                changed = [self.check(function, (X, Y), (0, 1), *pipeline) for pipeline in PIPELINES[:2]]
                self.assertIn(True, changed)  # XLA's own simplifier may leave nothing but copies.

    def test_random_programs(self):
        """HLOPIPE_SEEDS=FIRST:END tries others."""
        seeds = range(*map(int, os.environ.get("HLOPIPE_SEEDS", "0:24").split(":")))
        changed = 0
        for seed in seeds:
            with self.subTest(seed=seed):
                changed += self.check(*random_program(seed), *PIPELINES[seed % len(PIPELINES)])
        self.assertGreater(changed, len(seeds) * 0.6)

    def test_warns_if_xla_forgets_the_donations(self):
        jitted = jax.jit(lambda x: negate_twice(x) + 1, donate_argnums=0, compiler_options=UNSIMPLIFIED)
        with hlopipe.jax.register(), self.assertWarnsRegex(UserWarning, "does not reuse the memory of its donated"):
            text = jitted.lower(X).compile().as_text()
        self.assertNotIn("negate(", text)


class PackageTest(unittest.TestCase):
    def test_optimizes_what_jax_lowers(self):
        self.assertEqual(opcodes(hlopipe.optimize(jax.jit(negate_twice).lower(X))), ["parameter"])

    def test_takes_every_stage(self):
        @jax.jit
        def wave(x):
            with set_xla_metadata(unit="vector"):
                return jnp.sin(x)

        lowered, exported = wave.lower(X), jax.export.export(wave)(X)
        forms = lowered.compiler_ir(), lowered.compiler_ir("hlo"), exported.mlir_module_serialized
        for program in wave.trace(X), lowered, lowered.compile(), exported, *forms:
            with self.subTest(type(program).__name__):
                (sine,) = (i for i in hlopipe.optimize(program).instructions if i.opcode == "sine")
                self.assertEqual((sine.attributes, sine.metadata.op_name), ({"unit": "vector"}, "jit(wave)/sin"))
        self.assertRaisesRegex(TypeError, "trace", hlopipe.optimize, wave)

    def test_chooses_a_platform(self):
        function = jax.jit(lambda x: jax.lax.platform_dependent(x, tpu=jnp.sin, default=jnp.cos))
        exported = jax.export.export(function, platforms=["tpu", "cpu"])(X)
        self.assertEqual(opcodes(hlopipe.optimize(exported)), ["parameter", "cosine"])
        self.assertEqual(opcodes(hlopipe.optimize(exported, platform="tpu")), ["parameter", "sine"])
        with self.assertRaisesRegex(hlopipe.Error, "exported for tpu, cpu, and not"):
            hlopipe.optimize(exported, platform="cuda")

    def test_lowers_a_graph(self):
        self.assertIn("dot", opcodes(hlopipe.lower(DENSE, passes="default")))

    def test_before_jax_was_imported(self):
        code = """import hlopipe, jax
with hlopipe.jax.register(on_module=lambda module: print(module.name)):
    print(jax.jit(abs)(-3))"""
        self.assertEqual(run_python(code), "jit_abs\n3\n")

    def test_manual(self):
        check_manual(self, "jax")


class RunTest(unittest.TestCase):
    def test_gives_the_values_of_jax(self):
        def function(x, scale, mask):
            q, r = jnp.linalg.qr(x)
            return q @ r, (x * scale).astype(jnp.bfloat16), jnp.where(mask, 1, -2).astype(jnp.int4)

        arguments = X, 2.5, np.array([True, False])
        results = hlopipe.optimize(jax.jit(function).lower(*arguments)).run(*arguments)
        for got, want in zip(results, function(*arguments), strict=True):
            self.assertEqual(got.dtype, want.dtype)
            np.testing.assert_allclose(got.astype(float), want.astype(np.float32), atol=1e-5)

    def test_takes_arrays_of_the_right_type_only(self):
        module = hlopipe.optimize(
            "main { p = (f8e5m2[], s32[2]) parameter(0) t = token[] after-all() r = tuple(p, t) }"
        )
        ((small, numbers), token) = module.run(np.array(1.5, jnp.float8_e5m2), [1, 2])
        self.assertEqual((float(small), numbers.tolist(), token), (1.5, [1, 2], None))
        for error, message, arguments in [
            (TypeError, "takes 2 arrays, not 1", [1.5]),
            (TypeError, "argument 0 is of float8_e4m3fn", [np.array(1.5, jnp.float8_e4m3fn), [1, 2]]),
            (TypeError, "argument 1 is of float64", [1.5, [1.5, 2]]),
            (hlopipe.Error, r"s32\[3\]", [1.5, [1, 2, 3]]),
        ]:
            with self.assertRaisesRegex(error, message):
                module.run(*arguments)


if __name__ == "__main__":
    unittest.main()
