"""examples/stages/model.hlo is what JAX makes of model.py, so the tests of that example run on JAX's own output."""

import subprocess
import sys
import unittest
from pathlib import Path


class StagesTest(unittest.TestCase):
    def test_the_model_is_what_jax_emits(self):
        emitted = subprocess.check_output([sys.executable, "examples/stages/model.py"], text=True)
        self.assertEqual(emitted, Path("examples/stages/model.hlo").read_text())


if __name__ == "__main__":
    unittest.main()
