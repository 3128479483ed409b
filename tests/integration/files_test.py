#!/usr/bin/env python3
"""What the tools do to files when a run fails, is stopped, or names one file twice. See docs/files.md."""

import os
import resource
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOLS = Path("tools").absolute()
MEGABYTE = 1 << 20

FLOAT = "{ type: DT_FLOAT }"
GRAPH = f"""
node {{ name: "w" op: "Const" attr {{ key: "dtype" value {FLOAT} }} attr {{ key: "value" value {{
  tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: 2 }} }} float_val: 1 float_val: 2 }} }} }} }}
node {{ name: "n" op: "Neg" input: "w" attr {{ key: "T" value {FLOAT} }} }}
"""
SMALL = "HloModule m\nENTRY e { ROOT x = f32[2] constant({1, 2}) }\n"
# What the tools make of these two does not fit into a pipe.
LARGE = "ENTRY e { ROOT x = f32[200000] constant({" + ",".join(map(str, range(200000))) + "}) }\n"
PADDING = f'node {{ name: "{"p" * 2 * MEGABYTE}" op: "NoOp" }}'

WEIGHTS = "--weights=parameters --min-weight-bytes=8"
TAG = "--match=^n --set=k=v"


def snapshot():
    """Every name under the current folder, with the file that it stands for."""

    def describe(path):
        return (path.stat().st_ino, path.read_bytes()) if path.is_file() else None

    return {str(path): describe(path) for path in Path().rglob("*")}


def make_saved_model(folder, graph=GRAPH, assets=1):
    for part in "variables", "assets":
        Path(folder, part).mkdir(parents=True)
    Path(folder, "saved_model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {graph} }} }}")
    for part in "fingerprint.pb", "variables/variables.index", *(f"assets/{i}" for i in range(assets)):
        Path(folder, part).write_text(f"{part} of {folder}")


def start(command, limits=(), ignored=(), **options):
    """Runs a line of the shell, whose process becomes that of the tool."""

    def prepare():
        for kind, value in [(resource.RLIMIT_CORE, 0), *dict(limits).items()]:
            resource.setrlimit(kind, (value, value))
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
    environment = os.environ | {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
    return subprocess.Popen(f"exec '{TOOLS}'/{command}", shell=True, preexec_fn=prepare, env=environment, **options)


def run(command, **options):
    with start(command, **options) as process:
        output, errors = process.communicate()
    return process.returncode, output, errors.decode()


class ToolTest(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))))
        for name, text in {"graph.pbtxt": GRAPH, "in.hlo": SMALL, "large.hlo": LARGE, "policy": "k=root"}.items():
            Path(name).write_text(text)
        for name in "out", "out.h", "audit", "weights.npz":
            Path(name).write_text("old")
        make_saved_model("model")

    def succeeds(self, command, **options):
        code, output, errors = run(command, **options)
        self.assertEqual(code, 0, errors)
        return output

    def fails(self, code, message, command, **options):
        """And changes no file."""
        with self.subTest(command):
            before = snapshot()
            actual, _, errors = run(command, **options)
            self.assertEqual(actual, code, errors)
            self.assertRegex(errors, message)
            self.assertEqual(snapshot(), before)


class FailureTest(ToolTest):
    def test_all_outputs_take_effect_together(self):
        self.succeeds(f"hlo-opt graph.pbtxt {WEIGHTS} -o out --audit=audit --timing-json=times")
        for name, begin in {"out": b"HloModule", "audit": b"{", "times": b"{", "weights.npz": b"PK"}.items():
            self.assertTrue(Path(name).read_bytes().startswith(begin), name)
        self.assertEqual([*Path().glob(".*")], [])

    def test_any_output_that_fails_holds_back_the_others(self):
        for bad, message in ("/dev/full", "No space left"), ("no/file", "No such file"), ("model/assets", "directory"):
            for flag in "-o", "--audit", "--timing-json", "--weights-file":
                outputs = f"-o out --audit=audit --timing-json=new {flag}={bad}"
                self.fails(1, message, f"hlo-opt graph.pbtxt {WEIGHTS} {outputs}")
            for flag in "-o", "--header", "--weights-file":
                outputs = f"-o out --header=out.h {flag}={bad}"
                self.fails(1, message, f"hlo-translate graph.pbtxt {WEIGHTS} --emit=linalg {outputs}")
            for flag in "--outputs", "--weights-file":
                self.fails(1, message, f"hlo-run graph.pbtxt {WEIGHTS} --random-inputs=1 --outputs=out {flag}={bad}")

    def test_a_run_that_fails_after_lowering_writes_no_weights(self):
        self.fails(1, "missing.npz", f"hlo-run graph.pbtxt {WEIGHTS} --inputs=missing.npz")
        self.fails(1, "unit", f"hlo-opt graph.pbtxt {WEIGHTS} --require-attributes=unit")

    def test_a_size_limit_damages_no_name_of_a_file(self):
        os.link("out", "second")
        Path("padded.pbtxt").write_text(GRAPH + PADDING)
        for command in [
            "hlo-opt large.hlo --audit=audit -o out",
            "hlo-run large.hlo --outputs=out",
            "hlo-translate large.hlo --hlo-to-mlir -o out",
            f"graph-edit tag padded.pbtxt {TAG} -o out",
        ]:
            self.fails(1, "out: .*File too large", command, limits={resource.RLIMIT_FSIZE: 4096})

    def test_a_saved_model_is_written_whole_or_not_at_all(self):
        make_saved_model("padded", GRAPH + PADDING)
        for folder in "model", "padded", "new/model":
            command = f"graph-edit tag padded {TAG} -o {folder}"
            self.fails(1, "File too large", command, limits={resource.RLIMIT_FSIZE: 4096})

    def test_a_closed_stream_gives_its_number_to_no_file(self):
        self.fails(1, "Bad file descriptor", "hlo-opt in.hlo --audit=audit >&-")
        self.fails(1, "Bad file descriptor", "hlo-opt in.hlo --audit=audit -o /dev/stdout >&-")
        self.fails(1, "Bad file descriptor", "hlo-run in.hlo --outputs=out --check >&-")
        self.fails(1, "not open", "hlo-opt in.hlo --audit=audit -o /dev/fd/3")
        self.succeeds("hlo-run in.hlo --outputs=out >&-")
        self.succeeds("hlo-opt in.hlo --emit=dot --color-by=absent -o out <&- 2>&-")
        self.assertNotIn("warning", Path("out").read_text())

    def test_a_closed_pipe_holds_back_the_files(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.fails(1, "Broken pipe", "hlo-opt in.hlo --audit=audit", stdout=writer)

    def test_dumps_outlast_a_failure(self):
        self.assertEqual(run("hlo-opt in.hlo --xla_dump_to=dumps -o /dev/full")[0], 1)
        self.assertEqual(len([*Path("dumps").iterdir()]), 2)


class SamePathTest(ToolTest):
    def test_two_outputs(self):
        os.link("out", "hard")
        os.symlink("out", "soft")
        os.symlink("new", "dangling")
        os.symlink(".", "here")
        for first, second in ("out", "hard"), ("out", "soft"), ("new", "dangling"), ("new", "here/model/../new"):
            self.fails(2, "same file", f"hlo-opt in.hlo -o {first} --audit={second}")
        for command in [
            "hlo-opt in.hlo --audit=new --timing-json=new -o out",
            "hlo-opt in.hlo --reproducer=new -o new",
            "hlo-opt in.hlo --xla_dump_to=new/ -o new",
            "hlo-opt in.hlo --xla_dump_to=new -o new/module_0000.m.after_optimizations.txt",
            "hlo-opt in.hlo --audit=/dev/stdout",
            "hlo-opt in.hlo --audit=audit >>audit",
            f"hlo-opt graph.pbtxt {WEIGHTS} -o weights.npz",
            f"hlo-run graph.pbtxt {WEIGHTS} --random-inputs=1 --outputs=./weights.npz",
            "hlo-translate in.hlo --emit=object -o out.h",
            "hlo-translate in.hlo --emit=object -o out --header=soft",
        ]:
            self.fails(2, "same file", command)

    def test_an_output_on_what_the_run_reads(self):
        os.link("in.hlo", "hard")
        os.link("model/variables/variables.index", "index")
        Path("module_0000.m.after_optimizations.txt").write_text(SMALL)
        Path("module_0000.m.0000.hlo-opt.after_pipeline-start.before_dce.txt").write_text(SMALL)
        for command in [
            "hlo-opt in.hlo --audit=hard",
            "hlo-opt in.hlo --timing-json=./in.hlo",
            "hlo-opt in.hlo --reproducer=in.hlo",
            "hlo-opt - --audit=in.hlo <in.hlo",
            "hlo-opt in.hlo --attr-policy=policy -o policy",
            "hlo-opt graph.pbtxt --config=out --audit=out",
            f"hlo-opt graph.pbtxt {WEIGHTS} --weights-file=graph.pbtxt",
            "hlo-opt model -o model/saved_model.pbtxt",
            "hlo-opt model/saved_model.pbtxt --audit=index",
            "hlo-opt module_0000.m.after_optimizations.txt --xla_dump_to=.",
            "hlo-opt --compare . -o module_0000.m.after_optimizations.txt",
            "hlo-opt --compare in.hlo large.hlo -o hard",
            "hlo-opt --compare in.hlo large.hlo -o large.hlo",
            "hlo-run in.hlo --outputs=in.hlo",
            "hlo-run in.hlo --attr-policy=@policy --outputs=policy",
            f"hlo-run graph.pbtxt {WEIGHTS} --inputs=weights.npz",
            "hlo-translate in.hlo --emit=object -o out --header=in.hlo",
            f"graph-edit tag model/saved_model.pbtxt {TAG} -o index",
        ]:
            self.fails(2, "would overwrite", command)
        # The name of this dump is known only once the passes run.
        self.succeeds("hlo-opt in.hlo --xla_dump_to=.")
        dump = "module_0000.m.0000.hlo-opt.after_pipeline-start.before_dce.txt"
        self.assertEqual(run(f"hlo-opt {dump} --passes=dce --xla_dump_to=. --xla_dump_hlo_pass_re=dce")[0], 2)
        self.assertEqual(Path(dump).read_text(), SMALL)

    def test_what_may_share_a_path(self):
        self.succeeds("hlo-opt in.hlo -o /dev/null --audit=/dev/null")
        self.succeeds("hlo-opt in.hlo --audit=/dev/stderr >log 2>&1")
        self.assertRegex(Path("log").read_text(), '(?s)^{"events".*HloModule')
        self.succeeds("hlo-opt in.hlo -o in.hlo")
        self.assertIn("%x", Path("in.hlo").read_text())
        self.succeeds(f"graph-edit tag model {TAG} -o model/")
        self.assertIn("_XlaFrontendAttributes", Path("model/saved_model.pbtxt").read_text())

        Path("step.hlo").write_text("ENTRY e { x = f32[2] parameter(0) ROOT y = f32[2] add(x, x) }")
        self.succeeds("hlo-run in.hlo --outputs=state.npz")
        self.succeeds("hlo-run step.hlo --inputs=state.npz --outputs=state.npz")
        self.assertIn(b"{4, 8}", self.succeeds("hlo-run step.hlo --inputs=state.npz"))

    def test_a_report_stays_out_of_an_archive(self):
        plain = self.succeeds("hlo-run in.hlo --outputs=-")
        self.assertEqual(self.succeeds("hlo-run in.hlo --outputs=/dev/stdout --check"), plain)


class SignalTest(ToolTest):
    """The tool is caught in the middle: its last output goes to a pipe that is too small, of which one byte is read."""

    STOPS = signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU

    def test_files_without_a_name_vanish_even_on_sigkill(self):
        try:
            os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
            signals = *self.STOPS, signal.SIGKILL
        except OSError:
            signals = self.STOPS
        before = snapshot()
        for number in signals:
            with self.subTest(number), start("hlo-opt large.hlo --audit=audit") as process:
                self.assertEqual(process.stdout.read(1), b"H")
                process.send_signal(number)
                self.assertEqual(process.wait(), -number)
                self.assertEqual(snapshot(), before)

    def test_files_with_a_name_are_removed(self):
        make_saved_model("padded", GRAPH + PADDING, assets=100)
        Path("copy").mkdir()
        os.mkfifo("copy/saved_model.pbtxt")
        before = snapshot()
        for number in *self.STOPS, signal.SIGABRT:
            with self.subTest(number), start(f"graph-edit tag padded {TAG} -o copy") as process:
                with open("copy/saved_model.pbtxt", "rb") as pipe:
                    pipe.read(1)
                    self.assertTrue([*Path("copy").rglob(".*")])
                    process.send_signal(number)
                    self.assertEqual(process.wait(), -number)
                self.assertEqual(snapshot(), before)

    def test_an_ignored_signal_stays_ignored(self):
        with start("hlo-opt large.hlo --audit=audit", ignored=[signal.SIGHUP]) as process:
            process.stdout.read(1)
            process.send_signal(signal.SIGHUP)
            process.communicate()
        self.assertEqual(process.returncode, 0)


class MemoryTest(ToolTest):
    LIMITS = resource.RLIMIT_AS, resource.RLIMIT_DATA

    def test_an_endless_input(self):
        for kind in self.LIMITS:
            for command in [
                "hlo-opt /dev/zero -o out",
                "hlo-run /dev/zero --outputs=out",
                "hlo-translate /dev/zero --hlo-to-mlir -o out",
                f"graph-edit tag /dev/zero {TAG} -o out",
            ]:
                self.fails(1, f"^{command.split()[0]}.*: error: out of memory", command, limits={kind: 1 << 30})

    def bisect(self, command):
        """Looks for the least memory that the command needs, so that it fails ever later."""
        for kind in self.LIMITS:
            too_little, enough, refusals = 0, 4096 * MEGABYTE, 0
            while enough - too_little > MEGABYTE:
                limit = (too_little + enough) // 2
                before = snapshot()
                code, _, errors = run(command, limits={kind: limit})
                if code == 0:
                    enough = limit
                    continue
                too_little = limit
                self.assertEqual(snapshot(), before)
                if code != 127:  # Then the system could not load the program.
                    refusals += 1
                    self.assertEqual(code, 1, f"with {limit} bytes: {errors}")
                    self.assertRegex(errors, "(?i)memory|OpenBLAS: malloc failed")
            self.assertGreater(refusals, 0)
            self.assertLess(enough, 4096 * MEGABYTE)

    def test_while_writing(self):
        make_saved_model("padded", GRAPH + PADDING, assets=100)
        self.bisect(f"graph-edit tag padded {TAG} -o copy")
        self.bisect("hlo-opt large.hlo --emit=pbtxt --audit=audit -o out")

    def test_in_llvm_openmp_and_blas(self):
        Path("dot.hlo").write_text("""ENTRY e {
          x = f32[300,300] parameter(0)
          y = f32[300,300] tanh(x)
          ROOT z = f32[300,300] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        }""")
        self.bisect("hlo-translate dot.hlo --emit=object -o out")
        self.bisect("hlo-run dot.hlo --backend=cpu --random-inputs=1 --outputs=out")


if __name__ == "__main__":
    unittest.main()
