"""Has real XLA read and run what hlo-translate writes."""

import re
import subprocess
import unittest
from pathlib import Path

import jax
import numpy as np
from jax._src import xla_bridge
from jax._src.lib import _jax, xla_client

jax.config.update("jax_num_cpu_devices", 8)

FORMS = Path("hlo/stablehlo/testdata")
TRANSLATE = ["tools/hlo-translate", "--hlo-to-mlir", "-"]

# Tuples, a loop, a fusion, a bitcast that reorders, and preds that MLIR would pack.
PROGRAM = """
fused {
  x = f32[2,3]{1,0} parameter(0)
  turned = f32[3,2]{0,1} bitcast(x)
  ROOT y = f32[3,2] negate(turned)
}
below_hundred {
  n = s32[] parameter(0)
  hundred = s32[] constant(100)
  ROOT go = pred[] compare(n, hundred), direction=LT
}
doubled {
  n = s32[] parameter(0)
  ROOT twice = s32[] add(n, n)
}
ENTRY main {
  pair = (f32[2,3], s32[]) parameter(0)
  x = f32[2,3] get-tuple-element(pair), index=0
  n = s32[] get-tuple-element(pair), index=1, frontend_attributes={k="v"}
  y = f32[3,2] fusion(x), kind=kLoop, calls=fused
  grown = s32[] while(n), condition=below_hundred, body=doubled
  mask = pred[120] constant({MASK})
  nibbles = s4[120] constant({NIBBLES})
  widened = s32[120] convert(nibbles)
  inner = (s32[], pred[120], s32[120]) tuple(grown, mask, widened)
  ROOT all = tuple(y, inner)
}
"""

# In bf16, 1001 is 1000.
MIXED = """
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[2] parameter(0)
  thousands = f32[2] constant({1000, 1000})
  zero = f32[] constant(0)
  difference = bf16[2] subtract(x, thousands)
  total = bf16[] reduce(x, zero), dimensions={0}, to_apply=sum
  ROOT all = tuple(difference, total)
}
"""

# StableHLO wants one type for the operands of a convolution, and sorted batching dimensions.
STRICTER = """
ENTRY main {
  x = u8[1,2,1] constant({{{200}, {100}}})
  narrow = s8[2,1,1] constant({{{-1}}, {{3}}})
  wide = s16[2,1,1] constant({{{300}}, {{-1}}})
  first = s32[1,1,1] convolution(x, narrow), window={size=2}, dim_labels=b0f_0io->b0f
  second = s32[1,1,1] convolution(x, wide), window={size=2}, dim_labels=b0f_0io->b0f
  table = s32[2,2,2] constant({{{0, 1}, {2, 3}}, {{4, 5}, {6, 7}}})
  indices = s32[2,2] constant({{0, 1}, {1, 0}})
  picked = s32[2,2] gather(table, indices), offset_dims={}, collapsed_slice_dims={2}, start_index_map={2},
    operand_batching_dims={1,0}, start_indices_batching_dims={0,1}, index_vector_dim=2, slice_sizes={1,1,1}
  ROOT all = tuple(first, second, picked)
}
"""

# XLA folds tuples away, and gives no hints to what it makes of these.
UNTAGGED = {"constant", "get-tuple-element", "parameter", "tuple"}
# XLA's reader drops the hints of CHLO's ops.
CHLO = {"acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "mulhi", "ragged-dot", "scan", "sinh", "topk"}
# What comes back as something else.
BECOMES = {
    "bitcast": {"bitcast", "reshape", "transpose"},
    "fusion": {"call"},
    "recv-done": {"after-all"},
    "send-done": {"after-all"},
}
INSTRUCTION = re.compile(r"^ *(?:ROOT )?%?(\S+) = (?:.*? )??([a-z][a-z0-9-]*)\(.*$", re.M)


def translate(hlo):
    return subprocess.run(TRANSLATE, input=hlo, text=True, stdout=subprocess.PIPE, check=True).stdout


def run(hlo, *arguments):
    backend = xla_bridge.get_backend("cpu")
    executable = backend.compile_and_load(translate(hlo), backend.devices()[:1], xla_client.CompileOptions())
    results = executable.execute_sharded([jax.device_put(argument) for argument in arguments])
    return [np.asarray(shards[0]) for shards in results.disassemble_into_single_device_arrays()]


def back_to_hlo(stablehlo):
    computation = _jax.mlir.mlir_module_to_xla_computation(stablehlo, use_tuple_args=False, return_tuple=False)
    return computation.as_hlo_module().to_string()


def tag_instructions(hlo):
    """Gives the text with a hint on each instruction that has none, and the opcode of each hint."""
    opcodes = {}

    def tag(match):
        if match[2] in UNTAGGED | CHLO or "frontend_attributes" in match[0]:
            return match[0]
        opcodes[f"{match[1]}_{match.start()}"] = match[2]
        return f'{match[0]}, frontend_attributes={{tag="{match[1]}_{match.start()}"}}'

    return INSTRUCTION.sub(tag, re.sub(r" *//.*", "", hlo)), opcodes


class StableHloTest(unittest.TestCase):
    def expect_hints_back(self, path):
        tagged, opcodes = tag_instructions(path.read_text())
        self.assertTrue(opcodes, path)
        found = {tag: set() for tag in opcodes}
        for match in INSTRUCTION.finditer(back_to_hlo(translate(tagged))):
            for tag in re.findall(r'\btag="([^"]+)"', match[0]):
                found[tag].add(re.sub(r"^sine-", "async-", match[2]))
        lost = [tag for tag, opcode in opcodes.items() if not found[tag] & BECOMES.get(opcode, {opcode})]
        # XLA prints the instruction that is started as part of its `sine-start`.
        self.assertEqual([tag for tag in lost if not tag.startswith("wrapped")], [], path)

    def test_hints_come_back_on_their_instructions(self):
        paths = sorted(FORMS.glob("*.hlo"))
        self.assertTrue(paths)
        for path in paths:
            self.expect_hints_back(path)

    def test_annotations_come_back(self):
        hlo = back_to_hlo(translate((FORMS / "annotations.hlo").read_text()))
        for part in [
            "input_output_alias={ {1}: (1, {}, must-alias) }, buffer_donor={ (2, {}) }",
            "f32[2,2]{0,1:T(2,2)})->",
            'frontend_attributes={owner="tests"}',
            'parameter(1), sharding={devices=[2]<=[2]}, frontend_attributes={at="pair"}',
            r'sharding={devices=[2]0,1}, frontend_attributes={a-b="\">}\n\\",json={"a": 1}}',
            'op_type="Sin" op_name="dense/sin" stack_frame_id=',
            "line=7 end_line=8 column=1 end_column=3",
        ]:
            self.assertIn(part, hlo)

    def test_sharded_programs_compile(self):
        mesh = jax.sharding.Mesh(np.reshape(jax.devices(), (2, 4)), ("x", "y"))
        tiles = jax.NamedSharding(mesh, jax.P("x", "y"))
        x = np.arange(64, dtype=np.float32).reshape(8, 8)
        options = xla_client.CompileOptions()
        options.num_partitions = 8
        options.device_assignment = xla_client.DeviceAssignment.create(np.arange(8).reshape(1, 8))
        options.executable_build_options.use_spmd_partitioning = True
        options.executable_build_options.use_shardy_partitioner = True
        backend = xla_bridge.get_backend("cpu")
        for function in [
            jax.jit(lambda a: a @ a, in_shardings=tiles, out_shardings=tiles),
            jax.jit(lambda a: (a @ a, a + 1), in_shardings=tiles, out_shardings=(tiles, tiles), donate_argnums=0),
            jax.pmap(lambda a: jax.lax.psum(a, "i"), "i"),
        ]:
            stablehlo = translate(function.lower(x).as_text(dialect="hlo"))
            compiled = backend.compile_and_load(stablehlo, backend.devices(), options)
            self.assertRegex(compiled.hlo_modules()[0].to_string(), "all-(gather|reduce)")

    def test_values(self):
        mask, nibbles = np.arange(120) % 3 == 0, np.arange(120) % 16 - 8
        hlo = PROGRAM.replace("MASK", ",".join(str(m).lower() for m in mask))
        hlo = hlo.replace("NIBBLES", ",".join(map(str, nibbles)))
        x = np.arange(6, dtype=np.float32).reshape(2, 3)
        for got, expected in zip(run(hlo, x, np.int32(3)), [-x.T, 192, mask, nibbles], strict=True):
            np.testing.assert_array_equal(got, expected)

    def test_mixed_precisions_round_only_the_result(self):
        difference, total = run(MIXED, np.float32([1001, -1000]))
        self.assertEqual(difference.tolist(), [1, -2000])
        self.assertEqual(total, 1)

    def test_what_stablehlo_is_stricter_about(self):
        first, second, picked = run(STRICTER)
        self.assertEqual((first.item(), second.item()), (100, 59900))
        self.assertEqual(picked.tolist(), [[0, 5], [3, 6]])

    def test_any_instruction_may_have_another_precision(self):
        exported = 0
        for family in ["communication", "data", "elementwise", "math"]:
            hlo = re.sub(r" *//.*", "", (FORMS / f"{family}.hlo").read_text())
            for match in re.finditer(r"= (.*f32.*?) [a-z][a-z0-9-]*\(", hlo):
                changed = hlo[: match.start(1)] + match[1].replace("f32", "bf16") + hlo[match.end(1) :]
                result = subprocess.run(TRANSLATE, input=changed, text=True, capture_output=True, check=False)
                with self.subTest(match[0]):
                    self.assertIn(result.returncode, [0, 1])
                    if result.returncode == 0:
                        exported += 1
                        back_to_hlo(result.stdout)
        self.assertGreater(exported, 80)


if __name__ == "__main__":
    unittest.main()
