"""What the tests of the Python package share."""

import contextlib
import io
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parents[3]
DENSE = ROOT / "examples/dense.pbtxt"


def opcodes(module):
    return [instruction.opcode for instruction in module.entry.instructions]


def run_python(code, *arguments, **options):
    """Returns what a new process prints."""
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True, **options)


def check_manual(test, framework):
    """Runs the examples that import this framework, or none, and compares their output with the block that follows."""
    blocks = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    ran = 0
    for code, expected in blocks:
        imported = re.search(r"^import (jax|tensorflow)", code, re.MULTILINE)
        if (imported and imported[1]) == framework:
            # AutoGraph needs the source in a file.
            path = Path(f"example_{ran}.py").absolute()
            path.write_text(code)
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(code, path, "exec"), {"__name__": "__main__"})
            test.assertEqual(output.getvalue(), expected)
            ran += 1
    test.assertGreater(ran, 0)
