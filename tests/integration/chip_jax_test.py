"""Usage: chip_jax_test.py EXAMPLE PLUGIN. Real JAX trains on the example's chip, to the losses of its CPU platform.

EXAMPLE is a file in examples/backend, and PLUGIN the chip's library, or else the archive to build that against.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

EXAMPLE, PLUGIN = Path(sys.argv[1]).parent, Path(sys.argv[2]).resolve()

LAYER = """
import jax, jax.numpy as jnp, numpy as np
x, w, b = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([[1, -1], [0, 2], [1, 0]]), np.float32([0.5, -4])
layer = jax.jit(lambda x, w, b: jax.nn.relu(x @ w + b)).lower(x, w, b).compile()
print(layer(x, w, b).tolist(), layer.as_text())
"""

HOST = """
import jax, jax.numpy as jnp, numpy as np
@jax.jit
def f(x):
    jax.debug.print("sum {}", x.sum())
    return jnp.linalg.eigvalsh(x.T @ x)
print(np.round(f(np.float32([[3, 0], [0, 1], [0, 1]]))).tolist())
"""


def build_against(archive, folder):
    """With CMake and the system's compiler. Returns the library."""
    shutil.unpack_archive(archive, folder)
    root, build = next(folder.glob("hlopipe-*")), folder / "build"
    environment = {"PATH": f"/usr/bin:/bin:{os.environ['PATH']}"}
    subprocess.run(["cmake", "-S", EXAMPLE, "-B", build, f"-DCMAKE_PREFIX_PATH={root}"], env=environment, check=True)
    subprocess.run(["cmake", "--build", build, "--target", "chip"], env=environment, check=True)
    return build / "libchip.so"


class ChipTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.site = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        shutil.copytree(EXAMPLE / "jax_plugins", cls.site / "jax_plugins")
        shutil.copy(EXAMPLE / "train.py", cls.site)
        library = PLUGIN if PLUGIN.suffix == ".so" else build_against(PLUGIN, cls.site)
        (cls.site / "jax_plugins/chip/libchip.so").symlink_to(library)

    def python(self, platform, *arguments):
        variables = {"JAX_PLATFORMS": platform, "PYTHONPATH": f"{self.site}:{os.environ['PYTHONPATH']}"}
        done = subprocess.run([sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_trains_on_four_cores(self):
        devices, *losses = self.python("chip", self.site / "train.py").splitlines()
        _, *expected = self.python("cpu", self.site / "train.py").splitlines()
        self.assertEqual(devices, "4 devices of chip")
        np.testing.assert_allclose(np.float32(losses), np.float32(expected), rtol=1e-3)
        self.assertLess(float(losses[-1]), float(losses[0]) / 2)

    def test_a_layer_is_one_step_of_the_matrix_unit(self):
        printed = self.python("chip", "-c", LAYER)
        for text in "[[4.5, 0.0], [10.5, 2.0]]", 'custom_call_target="chip.dense"', "f32[3,2]{0,1:S(1)}":
            self.assertIn(text, printed)

    def test_calls_the_host(self):
        self.assertEqual(self.python("chip", "-c", HOST), "sum 5.0\n[2.0, 9.0]\n")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
