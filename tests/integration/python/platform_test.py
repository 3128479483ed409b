"""Usage: platform_test.py PLUGIN_WHEEL_FOLDER. JAX runs on the installed platform `hlopipe`, as on its own CPU's."""

import concurrent.futures
import contextlib
import io
import os
import pickle
import subprocess
import sys
import unittest
import zipfile
from pathlib import Path

SITE = Path(os.environ["PYTHONPATH"])
if len(sys.argv) > 1:
    (WHEEL,) = Path(sys.argv.pop()).glob("*.whl")
    zipfile.ZipFile(WHEEL).extractall(SITE)
os.environ |= {"JAX_PLATFORMS": "hlopipe,cpu", "JAX_NUM_CPU_DEVICES": "8", "HLOPIPE_NUM_DEVICES": "8"}

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from jax import lax  # noqa: E402
from jax.experimental import io_callback, serialize_executable  # noqa: E402
from jax.sharding import Mesh, NamedSharding  # noqa: E402
from jax.sharding import PartitionSpec as P  # noqa: E402
from numpy.testing import assert_allclose, assert_array_equal  # noqa: E402

RANDOM = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    parts = RANDOM.normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if np.issubdtype(dtype, np.complexfloating) else parts[0]).astype(dtype)


def mesh_of(platform):
    return Mesh(np.reshape(jax.devices(platform), (4, 2)), ("data", "model"))


def in_new_process(script, stdin=b"", **changes):
    environment = {key: value for key, value in (os.environ | changes).items() if value is not None}
    done = subprocess.run([sys.executable, "-c", script], input=stdin, env=environment, capture_output=True)
    return (done.stdout + done.stderr).decode()


class Package(unittest.TestCase):
    def test_is_smaller_than_jaxlib_and_has_its_licences(self):
        folder = SITE / "jax_plugins/hlopipe_pjrt"
        self.assertLess(sum(file.stat().st_size for file in folder.rglob("*")), 320e6)
        for package in "libopenblas", "llvmdev", "mlir", "onednn":
            self.assertIn(package, (folder / "lib/licenses/THIRD_PARTY").read_text())

    def test_uses_its_own_mathematics(self):
        jax.devices()
        loaded = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
        ours = {Path(path).name for path in loaded if "hlopipe_pjrt/lib" in path}
        self.assertLessEqual({"libdnnl-hlopipe.so.3", "libopenblas-hlopipe.so.0"}, ours)
        self.assertEqual([path for path in loaded if "libLLVM" in path or "libMLIR.so" in path], [])

    def test_loads_beside_the_libstdcxx_of_the_system(self):
        system = [*Path("/usr/lib").glob("*/libstdc++.so.6"), *Path("/usr/lib64").glob("libstdc++.so.6")]
        plugin = SITE / "jax_plugins/hlopipe_pjrt/lib/libhlopipe_pjrt_cpu.so"
        script = f"from ctypes import CDLL; CDLL('{system[0]}'); print(CDLL('{plugin}').GetPjrtApi() != 0)"
        self.assertEqual(in_new_process(script), "True\n")

    def test_changes_no_default_and_counts_its_devices(self):
        script = "import jax; print(jax.default_backend(), len(jax.devices('hlopipe')))"
        self.assertEqual(in_new_process(script, JAX_PLATFORMS=None, HLOPIPE_NUM_DEVICES=None), "cpu 1\n")
        self.assertIn("HLOPIPE_NUM_DEVICES: '0' is not a number", in_new_process(script, HLOPIPE_NUM_DEVICES="0"))


class Training(unittest.TestCase):
    def test_a_model_trains_on_eight_devices_to_the_losses_of_the_cpu(self):
        images, labels = normal(16, 8, 8, 4), RANDOM.integers(0, 4, 16)
        first = {"filter": normal(3, 3, 4, 16) / 6, "up": normal(16, 32) / 4, "down": normal(32, 4) / 6}
        specs = {"filter": P(), "up": P(None, "model"), "down": P("model")}

        def loss(weights, x, y, key):
            x = lax.conv_general_dilated(
                x, weights["filter"], (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x = jax.nn.gelu(jax.nn.standardize(jax.nn.relu(x).mean((1, 2)), 0) @ weights["up"])
            logits = (x * jax.random.bernoulli(key, 0.9, x.shape)) @ weights["down"]
            return -jnp.take_along_axis(jax.nn.log_softmax(logits), y[:, None], 1).mean()

        def step(weights, x, y, seed):
            value, gradients = jax.value_and_grad(loss)(weights, x, y, jax.random.key(seed))
            return jax.tree.map(lambda w, g: w - 0.2 * g, weights, gradients), value

        def losses(platform):
            with jax.set_mesh(mesh_of(platform)):
                weights, (x, y) = jax.device_put(first, specs), jax.device_put((images, labels), P("data"))
                train = jax.jit(step, donate_argnums=0, out_shardings=(specs, P()))
                for seed in range(10):
                    weights, value = train(weights, x, y, seed)
                    self.assertEqual({device.platform for device in value.devices()}, {platform})
                    yield float(value)

        got = list(losses("hlopipe"))
        assert_allclose(got, list(losses("cpu")), rtol=1e-3)
        self.assertLess(got[-1], got[0])


def factorizations(square, tall, sides):
    hermitian = square @ square.conj().mT + jnp.eye(4)
    packed, taus = jnp.linalg.qr(tall, mode="raw")
    values, left, right = lax.linalg.eig(square)
    u, singular, vh = jnp.linalg.svd(tall)
    thin = lax.linalg.svd(tall.mT, full_matrices=False, algorithm=lax.linalg.SvdAlgorithm.QR)
    weights, vectors = jnp.linalg.eigh(hermitian)
    schur, basis = jax.scipy.linalg.schur(square)
    # Vectors have no one sign, so they are held to what they must do.
    return {
        "cholesky": jnp.linalg.cholesky(hermitian),
        "eig": (square @ right - right * values[:, None], left.conj().mT @ square - values[..., None] * left.conj().mT),
        "eig's norms": (jnp.linalg.norm(left, axis=1), jnp.linalg.norm(right, axis=1), values.sum(1)),
        "eigh": (weights, vectors * weights[:, None] @ vectors.conj().mT),
        "hessenberg": lax.linalg.hessenberg(square),
        "lu": (lax.linalg.lu(tall), jnp.linalg.solve(hermitian, sides)),
        "ormqr": (
            lax.linalg.ormqr(packed.mT, taus, tall, transpose=True),
            lax.linalg.ormqr(packed.mT, taus, tall.mT, left=False),
        ),
        "qr": (jnp.linalg.qr(tall, mode="complete"), jax.scipy.linalg.qr(tall, pivoting=True)),
        "schur": (basis @ schur @ basis.conj().mT, jnp.tril(schur, -2)),
        "svd": (singular, u[..., :4] * singular[:, None] @ vh, thin[0] * thin[1][:, None] @ thin[2]),
        "svdvals": jnp.linalg.svdvals(tall),
        "tridiagonal": lax.linalg.tridiagonal(hermitian),
        "tridiagonal_solve": lax.linalg.tridiagonal_solve(square[:, 0], square[:, 1] + 5, square[:, 2], sides),
    }


class Operations(unittest.TestCase):
    def assert_as_on_cpu(self, function, *arguments, tolerance=1e-4):
        got, want = (jax.jit(function)(*jax.device_put(arguments, jax.devices(name)[0])) for name in ("hlopipe", "cpu"))
        for (path, ours), theirs in zip(jax.tree.leaves_with_path(got), jax.tree.leaves(want), strict=True):
            assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, err_msg=jax.tree_util.keystr(path))

    def test_every_routine_of_lapack_in_every_type(self):
        for dtype, tolerance in (np.float32, 5e-4), (np.float64, 1e-10), (np.complex64, 5e-4), (np.complex128, 1e-10):
            with self.subTest(dtype), jax.enable_x64():
                arguments = [normal(2, *shape, dtype=dtype) for shape in ((4, 4), (6, 4), (4, 3))]
                self.assert_as_on_cpu(factorizations, *arguments, tolerance=tolerance)

    def test_singular_values_alone_take_no_room_for_vectors(self):
        tall = normal(4000, 3)
        compiled = jax.jit(lambda x: jnp.linalg.svd(x, compute_uv=False)).lower(tall).compile()
        self.assertLess(compiled.memory_analysis().temp_size_in_bytes, 4 * tall.nbytes)
        assert_allclose(compiled(tall), np.linalg.svd(tall, compute_uv=False), rtol=1e-4)

    def test_a_primitive_that_is_defined_later_is_lowered_as_on_the_cpu(self):
        jax.devices()
        from jax.experimental.sparse.linalg import spsolve

        assert_allclose(spsolve(np.float32([2, 4]), np.int32([0, 1]), np.int32([0, 1, 2]), jnp.ones(2)), [0.5, 0.25])

    def test_what_legalize_spells_out(self):
        def function(x, weights, sizes):
            return lax.ragged_dot(x, weights, sizes), lax.approx_max_k(x, 2)

        self.assert_as_on_cpu(function, normal(8, 4), normal(3, 4, 5), np.int32([2, 0, 5]))
        draw = jax.jit(lambda: lax.rng_uniform(2.0, 3.0, (1000,)))
        first, second = np.asarray(draw()), np.asarray(draw())
        self.assertTrue(first.min() >= 2 and first.max() < 3 and abs(first.mean() - 2.5) < 0.05)
        self.assertFalse((first == second).all())


class Runs(unittest.TestCase):
    def test_a_donated_argument_is_updated_where_it_lies(self):
        x = jnp.ones(1000)
        address = x.unsafe_buffer_pointer()
        compiled = jax.jit(lambda x: x * 2 + 1, donate_argnums=0).lower(x).compile()
        y = compiled(x)
        self.assertEqual((y.unsafe_buffer_pointer(), compiled.memory_analysis().temp_size_in_bytes), (address, 0))
        assert_array_equal(y, 3)

    def test_effects_keep_their_order(self):
        def count(i, x):
            jax.debug.print("{}", x, ordered=True)
            return io_callback(lambda x: x * 2, x, x, ordered=True) + i

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            result = jax.jit(lambda x: lax.fori_loop(0, 3, count, x))(1)
            jax.effects_barrier()
        self.assertEqual((printed.getvalue(), result), ("1\n2\n5\n", 12))

    def test_a_callback_computes_apart_from_the_callers_mesh(self):
        with jax.set_mesh(mesh_of("hlopipe")):
            doubled = jax.jit(lambda x: jax.pure_callback(lambda x: x * 2, x, x))(jax.device_put(np.arange(4), P()))
        assert_array_equal(doubled, [0, 2, 4, 6])

    def test_all_devices_get_the_result_of_a_callback_that_ends_the_program(self):
        x = jax.device_put(np.arange(4), NamedSharding(mesh_of("hlopipe"), P("data")))
        third = jax.sharding.SingleDeviceSharding(jax.devices()[2])
        for function in (
            lambda x: jax.pure_callback(lambda x: x + 1, x, x),
            lambda x: jax.pure_callback(lambda x: (x + 1, x + 1), (x, x), x),
            lambda x: io_callback(lambda x: x + 1, x, x, sharding=third),
            lambda x: lax.cond(x[1] > 0, lambda: io_callback(lambda x: x + 1, x, x), lambda: x),
        ):
            for result in jax.tree.leaves(jax.jit(function)(x)):
                for shard in result.addressable_shards:
                    assert_array_equal(shard.data, np.arange(1, 5)[shard.index])

    def test_each_device_takes_its_own_branch(self):
        seen = []

        def chooses(x):
            return lax.cond(lax.axis_index("model") == 0, lambda: lax.psum(x, "data"), lambda: lax.pmax(x, "data"))

        def reports(x):
            lax.cond(
                lax.axis_index(("data", "model")) == 5, lambda: jax.debug.callback(seen.append, x[0]), lambda: None
            )
            lax.cond(lax.axis_index("data") == 1, lambda: jax.debug.callback(lambda: seen.append(-1)), lambda: None)
            return x

        def counts(x):
            return lax.fori_loop(0, lax.axis_index("data"), lambda _, x: x + 10, x)

        def run(part):
            specs = P(("data", "model"))
            whole = jax.shard_map(part, mesh=mesh_of("hlopipe"), in_specs=specs, out_specs=specs, check_vma=False)
            return jax.jit(whole)(np.arange(8)).tolist()

        self.assertEqual(run(chooses), [12, 7] * 4)
        self.assertEqual(run(counts), [0, 1, 12, 13, 24, 25, 36, 37])
        run(reports)
        self.assertEqual(sorted(map(int, seen)), [-1, -1, 5])

    def test_a_failure_on_one_device_names_its_line_and_ends_the_run(self):
        def refuse_three(x):
            if x[0] == 3:
                raise ValueError("three")
            return x

        def part(x):
            return lax.psum(jax.pure_callback(refuse_three, jax.ShapeDtypeStruct(x.shape, x.dtype), x), "data")

        total = jax.jit(
            jax.shard_map(part, mesh=mesh_of("hlopipe"), in_specs=P("data"), out_specs=P(), check_vma=False)
        )
        line = part.__code__.co_firstlineno + 1
        with (
            self.assertLogs(),
            self.assertRaisesRegex(Exception, rf"(?s)three.*pure_callback.*platform_test.py:{line}"),
        ):
            total(np.arange(4)).block_until_ready()
        assert_array_equal(total(np.arange(4, 8)), [22])

    def test_threads_launch_on_the_same_devices(self):
        sharding = NamedSharding(mesh_of("hlopipe"), P("data", "model"))
        total = jax.jit(lambda x: (x @ x.T).sum(), in_shardings=sharding)
        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            sums = threads.map(lambda i: float(total(np.full((64, 64), i % 5, np.float32))), range(40))
        self.assertEqual(list(sums), [(i % 5) ** 2 * 64**3 for i in range(40)])

    def test_a_stored_executable_runs_in_another_process(self):
        sharding = NamedSharding(mesh_of("hlopipe"), P("data"))
        function = jax.jit(lambda x: jnp.linalg.det(x.T @ x), in_shardings=sharding)
        stored = serialize_executable.serialize(function.lower(np.eye(4, dtype=np.float32)).compile())
        script = (
            "import numpy, pickle, sys; from jax.experimental.serialize_executable import deserialize_and_load as load;"
            "print(round(float(load(*pickle.load(sys.stdin.buffer))(2 * numpy.eye(4, dtype='f')))))"
        )
        self.assertEqual(in_new_process(script, pickle.dumps(stored)), "256\n")


if __name__ == "__main__":
    unittest.main()
