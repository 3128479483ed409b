"""Real XLA reads the StableHLO of the production modules in the folder HLOPIPE_CORPUS, and finds their hints."""

import os
import re
import unittest
from pathlib import Path

from stablehlo_jax_test import INSTRUCTION, UNTAGGED, back_to_hlo, translate


def hints_of(hlo):
    """The pairs of an opcode and a hint that occur."""
    return {
        (match[2], hint)
        for match in INSTRUCTION.finditer(hlo)
        if match[2] not in UNTAGGED
        for hints in re.findall(r"frontend_attributes=\{(.*?)\}(?:, |$)", match[0])
        for hint in re.findall(r'[\w.-]+="[^"]*"', hints)
    }


class CorpusTest(unittest.TestCase):
    def test_production_modules_come_back(self):
        paths = sorted(Path(os.environ["HLOPIPE_CORPUS"]).glob("production/*.hlo"))
        self.assertTrue(paths)
        for path in paths:
            hlo = path.read_text()
            back = back_to_hlo(translate(hlo))
            for opcode in ["all-gather", "all-to-all", "collective-permute", "custom-call", "dot", "reduce-scatter"]:
                self.assertEqual(f" {opcode}(" in back, f" {opcode}(" in hlo, (path, opcode))
            self.assertEqual(hints_of(hlo) - hints_of(back), set(), path)


if __name__ == "__main__":
    unittest.main()
