"""Has real XLA compile tagged programs, and checks what `--compare` finds against its dumps."""

import functools
import itertools
import random
import re
import tempfile
import unittest
from pathlib import Path

import compare_programs
import jax
from compare_dumps import HEAVY, HINTS, compare, heavy_work, read, series, without_hints
from jax.extend.mlir import ir

FOLDER = tempfile.TemporaryDirectory()
PROGRAMS = [
    ("automatic_step", True),
    ("automatic_step", False),
    ("manual_step", True),
    ("manual_step", False),
    ("scan_with_remat", True),
    ("attention", True),
    ("convolutions", True),
    ("indexing", True),
    ("control_flow", True),
]
# These need no hints of their own.
NO_WORK = {
    "parameter",
    "constant",
    "broadcast",
    "tuple",
    "get-tuple-element",
    "opt-barrier",
    "custom-call",
    "call",
    "fusion",
}
GLUE = {"reshape", "bitcast", "transpose", "copy", "convert"}


def tearDownModule():
    FOLDER.cleanup()


def number_operations(module):
    """Gives each op the hint `id`, with a value of its own, in place of the program's."""
    numbers = itertools.count()

    def visit(op):
        if op.name.startswith("stablehlo.") and op.name not in ("stablehlo.return", "stablehlo.constant"):
            op.attributes["mhlo.frontend_attributes"] = ir.DictAttr.get({"id": ir.StringAttr.get(str(next(numbers)))})
        return ir.WalkResult.ADVANCE

    with module.context:
        module.operation.walk(visit)


@functools.cache
def dumps(program, shardy=True, numbered=False, stablehlo=False):
    folder = Path(tempfile.mkdtemp(dir=FOLDER.name))
    jax.clear_caches()
    jax.config.update("jax_use_shardy_partitioner", shardy)
    jax.config.update("jax_dump_ir_to", str(folder) if stablehlo else "")
    jax.config.update("jax_dump_ir_modes", "stablehlo")
    function, arguments = getattr(compare_programs, program)()
    lowered = jax.jit(function).lower(*arguments)
    if numbered:
        number_operations(lowered.compiler_ir())
    if stablehlo:
        with open(folder / "module.bytecode", "wb") as file:
            lowered.compiler_ir().operation.write_bytecode(file)
    lowered.compile({"xla_dump_to": str(folder), "xla_dump_hlo_pass_re": ".*"})
    return folder


def on_work(findings):
    """The findings that the report puts first, as (kind, opcode, old value, new value, pass)."""
    return [
        (f["kind"], f["before"]["opcode"], f["before"]["value"], f["after"]["value"], f["pass"])
        for f in findings
        if f["rank"] in ("heavy", "light") and f["kind"] != "gone"
    ]


def combined(*values, into):
    return [("changed", "all-reduce", value, into, "cpu-all-reduce-combiner") for value in values]


def steps(folder):
    """Each two dumps in a row that differ."""
    return [(a, b) for a, b in itertools.pairwise(series(folder)) if a.read_text() != b.read_text()]


def scratch(text):
    path = Path(FOLDER.name) / "edited.txt"
    path.write_text(text)
    return path


class KnownFindingsTest(unittest.TestCase):
    """Each of these lists was read off the dumps."""

    def assert_finds(self, folder, expected):
        code, findings = compare(folder)
        self.assertEqual(code, 1)
        self.assertCountEqual(on_work(findings), expected)
        self.assertCountEqual(on_work(findings[: len(expected)]), expected)
        return findings

    def test_intact_programs(self):
        for program in ("intact", "intact_shard_map"):
            files = series(dumps(program))
            self.assertEqual(compare(dumps(program)), (0, []))
            self.assertEqual(compare(files[0], files[-1]), (0, []))

    def test_shardys_keys_are_there_for_the_asking(self):
        _, findings = compare(dumps("intact_shard_map"), "--compare-keys=*")
        self.assertLessEqual({f["key"].split(".")[0] for f in findings}, {"xla", "inlineable"})

    def test_a_rewrite_and_a_merge(self):
        self.assert_finds(
            dumps("lossy"),
            [
                ("lost", "reduce-window", "sum", None, "reduce-window-rewriter"),
                ("changed", "sine", "second", "first", "cse"),
            ],
        )
        files = series(dumps("lossy"))
        self.assertCountEqual([f[2] for f in on_work(compare(files[0], files[-1])[1])], ["sum", "second"])

    def test_two_all_reduces(self):
        findings = self.assert_finds(dumps("all_reduces"), combined("1", "2", into="1,2"))
        self.assertEqual(len(findings), 2)
        files = series(dumps("all_reduces"))
        self.assertEqual([f["after"]["value"] for f in compare(files[0], files[-1])[1]], ["1,2", "1,2"])
        self.assertEqual(compare(dumps("all_reduces"), "--attr-policy=layer=union"), (0, []))

    def test_a_step_that_is_partitioned_automatically(self):
        for shardy in (True, False):
            expected = combined("loss", "2", into="2,loss") + combined("0", "1", "2", "loss", into="0,1,2,loss")
            self.assert_finds(dumps("automatic_step", shardy), expected)

    def test_a_step_with_shard_map(self):
        for shardy in (True, False):
            leak = ("leaked", "all-reduce", None, "0,1,2", "cpu-all-reduce-combiner")
            self.assert_finds(dumps("manual_step", shardy), [*combined("0", "1", "2", into="0,1,2"), leak])

    def test_scan_with_remat(self):
        # JAX leaves the x * x within x ** 3 without hints, and XLA merges the x ** 2 of the gradient into it.
        expected = [("lost", "multiply", value, None, "cse") for value in ("up", "layers")]
        self.assert_finds(dumps("scan_with_remat"), expected)

    def test_attention(self):
        dots = [("lost", "dot", part, None, "batch-dot-simplification") for part in ["scores", "mix"] * 3]
        sums = combined("mix", *["project"] * 3, into="mix,project")
        self.assert_finds(dumps("attention"), [*dots, *sums, ("lost", "divide", "softmax", None, "algsimp")])

    def test_convolutions(self):
        canonical = "convolution-canonicalization"
        layers = ("plain", "grouped")
        self.assert_finds(
            dumps("convolutions"),
            [
                ("lost", "convolution", "grouped", None, "convolution-group-converter"),
                *[(kind, "convolution", layer, None, canonical) for kind in ("lost", "restored") for layer in layers],
                ("lost", "select-and-scatter", "pool", None, "select_and_scatter_expander"),
            ],
        )

    def test_what_only_a_call_had_comes_after_the_rest(self):
        expected = [("changed", opcode, "gather", "scatter", "cse") for opcode in ("compare", "add", "select")]
        findings = self.assert_finds(dumps("indexing"), expected)
        self.assertEqual({f["scope"]["value"] for f in findings if f["rank"] == "scope"}, {"sort"})

    def test_collectives_of_all_kinds_and_a_barrier(self):
        code, findings = compare(dumps("experts"))
        self.assertEqual((code, {f["kind"] for f in findings}), (0, {"gone"}))
        # The gradient gathers a constant.
        self.assertCountEqual(
            [f["before"]["opcode"] for f in findings], ["all-gather", "opt-barrier", "transpose", "transpose"]
        )

    def test_a_decoding_loop_from_its_stablehlo_on(self):
        expected = [("lost", "dot", "product", None, "gemv-rewriter"), ("lost", "add", "write", None, "cse")]
        findings = self.assert_finds(dumps("decoding", stablehlo=True), expected)
        masks = [(f["kind"], f["pass"]) for f in findings if f["before"]["opcode"] == "iota"]
        self.assertEqual(masks, [("lost", "conversion-to-hlo")] * 2)

    def test_loops_and_conditionals(self):
        code, findings = compare(dumps("control_flow"))
        self.assertEqual((code, {(f["kind"], f["before"]["value"]) for f in findings}), (0, {("gone", "once")}))

    def test_the_conversion_loses_the_hints_of_chlo(self):
        folder = dumps("special_functions", stablehlo=True)
        kept = {instruction.hints.get("part") for instruction in read(series(folder)[0]).values()}
        self.assertIn("tanh", kept)
        self.assertNotIn("erfc", kept)
        for arguments in ([folder], [folder / "module.bytecode", folder]):
            code, findings = compare(*arguments)
            self.assertEqual(code, 1)
            self.assertEqual({(f["kind"], f["pass"]) for f in findings}, {("lost", "conversion-to-hlo")})
            self.assertEqual({f["before"]["value"] for f in findings}, {"erfc", "erf", "sinh", "square", "tanh"} - kept)


class NumberedOperationsTest(unittest.TestCase):
    """With a hint of its own on every op, the dumps themselves tell what became of each."""

    def each_folder(self, check):
        for program, shardy in PROGRAMS:
            with self.subTest(program=program, shardy=shardy):
                check(dumps(program, shardy, numbered=True))

    def test_every_finding_is_in_the_dumps_and_none_is_missed(self):
        def check(folder):
            findings = compare(folder, "--compare-keys=id")[1]
            for earlier, later in steps(folder):
                before, after = read(earlier), read(later)
                found = [f for f in findings if f["file"] == later.name]
                survivors = {(i.opcode, i.hints.get("id")) for i in after.values()}
                for f in found:
                    old, new = f["before"], f["after"]
                    if f["kind"] == "gone":
                        if old["opcode"] not in GLUE | NO_WORK and not f["certain"]:
                            self.assertNotIn((old["opcode"], old["value"]), survivors, f)
                        continue
                    self.assertNotEqual(old["value"], new["value"], f)
                    self.assertEqual(after[new["instruction"]].hints.get("id"), new["value"], f)
                    self.assertEqual(before[(f["scope"] or old)["instruction"]].hints.get("id"), old["value"], f)
                # Heavy work whose id vanishes is accounted for, and is gone only if there is less of it.
                old_work, new_work = heavy_work(before, "id"), heavy_work(after, "id")
                told = {(f["before"]["opcode"], f["before"]["value"]) for f in found}
                for opcode, value in old_work.keys() - new_work.keys():
                    # A reduction of one element is rightly a reshape.
                    heirs = {other for other, number in survivors if number == value}
                    if value is not None and not (heirs if opcode == "reduce" else heirs - GLUE - NO_WORK):
                        self.assertIn((opcode, value), told, later.name)
                for opcode in {
                    f["before"]["opcode"] for f in found if f["kind"] == "gone" and not f["certain"]
                } & HEAVY:
                    counts = [
                        sum(n for (other, _), n in work.items() if other == opcode) for work in (old_work, new_work)
                    ]
                    self.assertGreater(*counts, (opcode, later.name))

        self.each_folder(check)

    def test_without_its_hints_all_surviving_work_is_found(self):
        def check(folder):
            files = series(folder)
            for earlier, later in [*steps(folder), (files[0], files[-1])]:
                after = read(later)
                findings = compare(earlier, scratch(without_hints(later.read_text())))[1]
                lost = {f["before"]["value"] for f in findings if f["kind"] == "lost"}
                survivors = {(i.opcode, i.hints.get("id")) for i in after.values()}
                for name, (opcode, hints, _) in read(earlier).items():
                    if "id" in hints and opcode not in GLUE | NO_WORK and (opcode, hints["id"]) in survivors:
                        self.assertIn(hints["id"], lost, (name, later.name))

        self.each_folder(check)

    def test_a_hint_that_is_removed_changed_or_added_by_hand(self):
        edits = {
            "lost": "",
            "changed": ', frontend_attributes={id="new"}',
            "leaked": ', frontend_attributes={id="%s",new="1"}',
        }
        chance = random.Random(0)

        def check(folder):
            for earlier, later in steps(folder):
                old = {(i.opcode, i.hints.get("id")) for i in read(earlier).values()}
                work = [
                    (name, i.hints["id"])
                    for name, i in read(later).items()
                    if "id" in i.hints and i.opcode not in GLUE | NO_WORK and (i.opcode, i.hints["id"]) in old
                ]
                name, value = chance.choice(work)
                kind = chance.choice(list(edits))
                text = later.read_text()
                line = re.search(rf"^  (ROOT )?%{re.escape(name)} = .*", text, re.MULTILINE)[0]
                edited = text.replace(line, HINTS.sub(edits[kind].replace("%s", value), line))
                findings = compare(earlier, scratch(edited))[1]
                self.assertIn(
                    (kind, name), [(f["kind"], f["after"]["instruction"]) for f in findings if f["after"]], later.name
                )

        self.each_folder(check)


if __name__ == "__main__":
    unittest.main()
