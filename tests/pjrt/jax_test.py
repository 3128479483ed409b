"""Usage: jax_test.py. Real JAX runs on the example plugin, which it finds as it would an installed one."""

import concurrent.futures
import contextlib
import ctypes
import gc
import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent.parent / "examples/plugin"
SITE = Path(tempfile.mkdtemp())
shutil.copytree(EXAMPLE / "jax_plugins", SITE / "jax_plugins")
(SITE / "jax_plugins/evaluator/libevaluator.so").symlink_to((EXAMPLE / "libevaluator.so").resolve())
sys.path.insert(0, str(SITE))
os.environ |= {"PYTHONPATH": f"{SITE}:{os.environ['PYTHONPATH']}", "JAX_PLATFORMS": "evaluator"}

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import ml_dtypes  # noqa: E402
import numpy as np  # noqa: E402
from jax.experimental import checkify, io_callback, serialize_executable  # noqa: E402
from jax.experimental.layout import Format, Layout  # noqa: E402
from jax.experimental.xla_metadata import set_xla_metadata  # noqa: E402
from jax.sharding import AxisType, NamedSharding, SingleDeviceSharding  # noqa: E402
from jax.sharding import PartitionSpec as P  # noqa: E402
from numpy.testing import assert_allclose, assert_array_equal  # noqa: E402

MATRIX = np.random.default_rng(1).normal(size=(8, 8)).astype(np.float32)


def in_new_process(script, stdin=b"", **environment):
    environment = {key: value for key, value in (os.environ | environment).items() if value is not None}
    done = subprocess.run([sys.executable, "-c", script], input=stdin, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


def mesh(kind=AxisType.Auto):
    return jax.make_mesh((4, 2), ("rows", "columns"), (kind,) * 2)


class Arrays(unittest.TestCase):
    def test_it_is_the_platform_that_was_asked_for(self):
        self.assertEqual([device.platform for device in jax.devices()], ["evaluator"] * 8)
        kinds = [memory.kind for memory in jax.devices()[3].addressable_memories()]
        self.assertEqual(kinds, ["device", "pinned_host", "unpinned_host"])

    def test_every_view_travels_to_devices_and_back(self):
        narrow = [ml_dtypes.int4, ml_dtypes.uint2, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e5m2]
        for dtype in [np.bool_, np.int16, np.float32, np.complex64, ml_dtypes.bfloat16, *narrow]:
            whole = (np.arange(30).reshape(5, 2, 3) % 7 - 3).astype(dtype)
            for view in whole, whole.transpose(2, 0, 1), whole[::-2, :, 1:], whole[:, :0], whole[4, 1, 2]:
                first = jax.device_put(view)
                for array in (
                    first,
                    jax.device_put(first, jax.devices()[5]),
                    jax.device_put(first, jax.devices("cpu")[0]),
                ):
                    self.assertEqual(array.dtype, dtype)
                    self.assertEqual(np.asarray(array).tobytes(), np.asarray(view).tobytes())

    def test_narrow_integers_keep_their_sign(self):
        assert_array_equal(jnp.asarray(np.array([-8, -1, 7], ml_dtypes.int4)).astype(np.int32), [-8, -1, 7])

    def test_wide_types(self):
        with jax.enable_x64():
            self.assertEqual(int(jnp.int64(3) << 60), 3 << 60)
            self.assertEqual(float(jnp.float64(1) / 3), 1 / 3)

    def test_host_memories(self):
        for kind in "pinned_host", "unpinned_host":
            host = SingleDeviceSharding(jax.devices()[0], memory_kind=kind)
            result = jax.jit(lambda x: x * 2, out_shardings=host)(MATRIX)
            self.assertEqual(result.sharding.memory_kind, kind)
            back = jax.jit(lambda x: jax.device_put(x, jax.memory.Space.Device) + 1)(result)
            assert_array_equal(back, MATRIX * 2 + 1)

    def test_layouts(self):
        by_columns = Format(Layout(major_to_minor=(1, 0)), SingleDeviceSharding(jax.devices()[0]))
        result = jax.jit(lambda x: x[:3] + 1, out_shardings=by_columns)(MATRIX)
        self.assertEqual(result.format.layout.major_to_minor, (1, 0))
        assert_array_equal(result, MATRIX[:3] + 1)
        assert_array_equal(jax.jit(lambda x: x[1])(result), MATRIX[1] + 1)

    def test_a_donated_array_is_updated_where_it_lies(self):
        state = jnp.zeros(1000)
        place = state.unsafe_buffer_pointer()
        updated = jax.jit(lambda x: x.at[1].add(2), donate_argnums=0)(state)
        self.assertTrue(state.is_deleted())
        self.assertEqual(updated.unsafe_buffer_pointer(), place)
        assert_array_equal(updated[:3], [0, 2, 0])

    def test_donation_spares_numpy_s_view(self):
        state = jnp.zeros(4)
        view = np.asarray(state)
        assert_array_equal(jax.jit(lambda x: x + 1, donate_argnums=0)(state), [1] * 4)
        assert_array_equal(view, [0] * 4)

    def test_a_result_outlives_the_argument_that_it_equals(self):
        x = jnp.arange(3.0)
        same, doubled = jax.jit(lambda x: (x + 0, x * 2))(x)
        x.delete()
        assert_array_equal([same, doubled], [[0, 1, 2], [0, 2, 4]])

    def test_memory_is_given_back(self):
        def in_use():
            gc.collect()
            return jax.devices()[0].memory_stats()["bytes_in_use"]

        before = in_use()
        array = jax.jit(lambda: jnp.ones(1 << 18))()
        self.assertEqual(in_use() - before, 1 << 20)
        del array
        self.assertEqual(in_use(), before)


class HostCalls(unittest.TestCase):
    def test_linear_algebra(self):
        def close(got, want):
            assert_allclose(got, want, atol=1e-4)

        batch = np.stack([MATRIX, MATRIX.T + 1])
        values, vectors = jnp.linalg.eigh(batch @ batch.mT / 8)
        close(vectors * values[:, None] @ vectors.mT, batch @ batch.mT / 8)
        values, vectors = jnp.linalg.eig(MATRIX)
        close(MATRIX @ vectors, vectors * values)
        u, s, vt = jnp.linalg.svd(MATRIX[:5], full_matrices=False)
        close(u * s @ vt, MATRIX[:5])
        close(jnp.matmul(*jnp.linalg.qr(MATRIX)), MATRIX)
        close(jnp.linalg.solve(MATRIX, MATRIX[:, 0]), np.eye(8)[0])

    def test_effects_happen_in_order(self):
        log = []

        @jax.jit
        def count(n):
            jax.lax.fori_loop(0, n, lambda i, _: io_callback(lambda i: log.append(int(i)), None, i, ordered=True), None)
            jax.debug.print("{} steps", n, ordered=True)

        with contextlib.redirect_stdout(io.StringIO()) as output:
            count(3)
            count(2)
            jax.effects_barrier()
        self.assertEqual((log, output.getvalue()), ([0, 1, 2, 0, 1], "3 steps\n2 steps\n"))

    def test_a_callback_gives_values_and_may_use_the_platform(self):
        def sort_twice(x):
            return np.sort(x), jax.jit(jnp.negative)(jax.device_put(x, jax.devices()[0]))

        x = jnp.array([2, -3, 1], np.int8)
        assert_array_equal(jax.jit(lambda x: jax.pure_callback(sort_twice, (x, x), x))(x), [[-3, 1, 2], [-2, 3, -1]])

    def test_an_exception_of_a_callback_names_the_line(self):
        def f(x):
            return jax.pure_callback(lambda x: 1 // 0, x, x)

        line = f.__code__.co_firstlineno + 1
        with (
            self.assertLogs(),
            self.assertRaisesRegex(Exception, rf"(?s)ZeroDivisionError.*from jit\(f\).*\.py:{line}"),
        ):
            jax.jit(f)(jnp.ones(2))

    def test_an_unknown_custom_call_names_the_line(self):
        def f(x):
            return jax.ffi.ffi_call("nobody_has_this", x)(x)

        with self.assertRaisesRegex(Exception, rf"(?s)nobody_has_this.*jax_test.py:{f.__code__.co_firstlineno + 1}"):
            jax.jit(f)(jnp.ones(2))
        self.assertEqual(jnp.ones(2).sum(), 2)

    def test_a_handler_is_registered_as_for_any_platform(self):
        calls = []
        self.__class__.handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda frame: calls.append(frame))
        jax.ffi.register_ffi_target("count_calls", jax.ffi.pycapsule(self.handler), platform="evaluator")
        jax.ffi.ffi_call("count_calls", (), has_side_effect=True)(jnp.ones(2), scale=np.float32(2), name="x")
        self.assertEqual(len(calls), 1)

    def test_checkify(self):
        error, _ = jax.jit(checkify.checkify(jnp.log, checkify.nan_checks))(-1.0)
        self.assertIn("nan", error.get())


class Devices(unittest.TestCase):
    def test_shardings_are_propagated_and_reported(self):
        x = jax.device_put(MATRIX, NamedSharding(mesh(), P("rows", "columns")))
        compiled = jax.jit(lambda x: (jnp.tanh(x).T, x.sum(1))).lower(x).compile()
        transposed, sums = compiled(x)
        self.assertEqual([a.sharding.spec for a in (transposed, sums)], [P("columns", "rows"), P("rows")])
        self.assertEqual(compiled.input_shardings[0][0].spec, P("rows", "columns"))
        self.assertIn("all-reduce", compiled.as_text())
        assert_allclose(transposed, np.tanh(MATRIX).T, atol=1e-6)
        assert_allclose(sums, MATRIX.sum(1), atol=1e-5)

    def test_a_result_is_split_evenly_though_its_constraint_is_not(self):
        rows = NamedSharding(mesh(), P("rows"))

        def shorten(x):
            return jax.lax.with_sharding_constraint(x[:7] + 1, rows)

        for function in shorten, lambda x: jax.jit(shorten)(x):
            assert_array_equal(jax.jit(function)(jax.device_put(np.arange(8), rows)), np.arange(1, 8))

    def test_explicit_shardings(self):
        with jax.set_mesh(mesh(AxisType.Explicit)):
            x = jax.device_put(MATRIX, P("rows", "columns"))
            product = jnp.dot(x, jax.reshard(x, P("columns")), out_sharding=P("rows"))
        self.assertEqual(product.addressable_shards[0].data.shape, (2, 8))
        assert_allclose(product, MATRIX @ MATRIX, atol=1e-5)

    def test_devices_in_another_order(self):
        reversed_devices = jax.devices()[:3:-1]
        assert_array_equal(
            jax.pmap(lambda x: x - jax.lax.pmax(x, "i"), "i", devices=reversed_devices)(np.arange(4)), [-3, -2, -1, 0]
        )

    def test_a_manual_region_on_one_device(self):
        one = jax.make_mesh((1,), ("x",), (AxisType.Auto,), devices=jax.devices()[2:3])
        total = jax.shard_map(lambda x: jax.lax.psum(x, "x"), mesh=one, in_specs=P("x"), out_specs=P())
        assert_array_equal(jax.jit(total)(MATRIX), MATRIX)

    def test_a_sharded_state_is_donated(self):
        state = jax.device_put(MATRIX, NamedSharding(mesh(), P("rows")))
        places = [shard.data.unsafe_buffer_pointer() for shard in state.addressable_shards]
        state = jax.jit(lambda x: x - x.mean(), donate_argnums=0)(state)
        self.assertEqual([shard.data.unsafe_buffer_pointer() for shard in state.addressable_shards], places)
        assert_allclose(state, MATRIX - MATRIX.mean(), atol=1e-6)

    def test_a_callback_of_a_sharded_program_runs_once(self):
        log = []
        x = jax.device_put(MATRIX, NamedSharding(mesh(), P("rows")))

        def f(x):
            jax.debug.callback(log.append, x)
            return io_callback(lambda x: log.append(x) or x[::-1], x, x)

        assert_array_equal(jax.jit(f)(x), MATRIX[::-1])
        assert_array_equal(log, [MATRIX] * 2)

    def test_threads_launch_on_all_devices_at_once(self):
        sharding = NamedSharding(mesh(), P(("rows", "columns")))
        total = jax.jit(jnp.sum)
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            totals = pool.map(lambda i: int(total(jax.device_put(np.full(16, i, np.int32), sharding))), range(60))
            self.assertEqual(list(totals), [16 * i for i in range(60)])


class Executables(unittest.TestCase):
    def test_inspection(self):
        def f(x):
            with set_xla_metadata(engine="matrix"):
                return x @ x

        compiled = jax.jit(f).lower(MATRIX).compile()
        self.assertRegex(compiled.as_text(), r'dot\(.*engine="matrix"')
        self.assertEqual(compiled.cost_analysis()["flops"], 2 * 8 * 8 * 8)
        sizes = compiled.memory_analysis()
        self.assertEqual((sizes.argument_size_in_bytes, sizes.output_size_in_bytes), (256, 256))

    def test_another_process_runs_a_stored_one(self):
        compiled = jax.jit(lambda x: jnp.linalg.eigvalsh(jnp.diag(x))).lower(jnp.ones(2)).compile()
        script = """if True:
            import jax, pickle, sys
            from jax.experimental import serialize_executable
            stored = pickle.load(sys.stdin.buffer)
            run = serialize_executable.deserialize_and_load(*stored, execution_devices=jax.devices()[:1])
            print(run(jax.numpy.array([5.0, 4.0])))"""
        self.assertEqual(in_new_process(script, pickle.dumps(serialize_executable.serialize(compiled)))[0], "[4. 5.]\n")

    def test_installing_it_changes_nothing_else(self):
        script = "import jax; print(jax.default_backend(), jax.devices('evaluator')[7])"
        self.assertEqual(in_new_process(script, JAX_PLATFORMS=None), ("cpu EvaluatorDevice(id=7)\n", ""))

    def test_the_persistent_cache_the_audit_and_dumps(self):
        script = """if True:
            import jax, numpy
            from jax.experimental.xla_metadata import set_xla_metadata
            jax.monitoring.register_event_listener(lambda event: event.endswith("cache_hits") and print("hit"))

            def f(x):
                with set_xla_metadata(layer="identity"):
                    same = x * 1
                return same + 2

            for _ in range(2):
                print(jax.jit(f)(numpy.int32(1)), jax.jit(abs)(numpy.int32(-1)))
                jax.clear_caches()"""
        with tempfile.TemporaryDirectory(suffix=" spaced") as folder:
            output, _ = in_new_process(
                script,
                JAX_COMPILATION_CACHE_DIR=f"{folder}/cache",
                JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
                HLOPIPE_FLAGS=f"--audit='{folder}/audit.json' --xla_dump_to '{folder}/dumps' --verify-each",
            )
            self.assertEqual(output, "3 1\nhit\nhit\n3 1\n")
            events = json.loads(Path(folder, "audit.json").read_text())["events"]
            self.assertIn(("eliminated", "layer", ["identity"]), [(e["kind"], e["key"], e["values"]) for e in events])
            self.assertTrue(Path(folder, "dumps/module_0000.jit_f.after_optimizations.txt").exists())


if __name__ == "__main__":
    try:
        unittest.main()
    finally:
        shutil.rmtree(SITE)
