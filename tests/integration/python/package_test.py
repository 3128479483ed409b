#!/usr/bin/env python3
"""The installed package, without any framework."""

import concurrent.futures
import ctypes
import gc
import html.parser
import importlib.metadata
import os
import pickle
import signal
import sys
import threading
import unittest
from copy import deepcopy
from pathlib import Path

from support import DENSE, ROOT, check_manual, opcodes, run_python

import hlopipe

TWINS = """HloModule twins
ENTRY main {
  x = f32[2] parameter(0)
  a = f32[2] sine(x), frontend_attributes={layer="1"}, metadata={op_type="Sin" op_name="a" source_line=3}
  b = f32[2] sine(x), frontend_attributes={layer="2"}
  ROOT sum = f32[2] add(a, b)
}"""
LIBRARIES = Path(hlopipe.__file__).parent / "lib"


def tagged(value):
    return hlopipe.optimize(f'ENTRY e {{ x = f32[] parameter(0), frontend_attributes={{k="{value}"}} }}')


class OptimizeTest(unittest.TestCase):
    def test_takes_a_program_in_any_form(self):
        module = hlopipe.optimize(TWINS)
        Path("twins.hlo").write_text(TWINS)
        proto = module.to_proto()
        for program in TWINS.encode(), Path("twins.hlo"), module, proto, memoryview(proto), module.to_text("pbtxt"):
            self.assertEqual([*map(str, hlopipe.optimize(program).instructions)], [*map(str, module.instructions)])

    def test_reads_and_writes_stablehlo(self):
        text = hlopipe.optimize(TWINS).to_text("stablehlo")
        self.assertEqual(text.count("stablehlo.sine"), 2)
        sine = hlopipe.optimize(text).entry.root.operands[0]
        self.assertEqual((sine.attributes, sine.metadata.op_name), ({"layer": "1"}, "a"))
        symbolic = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }"
        for size in 0, 3:
            self.assertEqual(hlopipe.optimize(symbolic, feeds={0: [size]}).entry.root.shape.dimensions, (size,))

    def test_follows_policies_and_keeps_an_audit(self):
        blocked = hlopipe.optimize(TWINS, "cse")
        merged = hlopipe.optimize(blocked, ["cse", "dce"], policies={"layer": "union"})
        self.assertEqual(opcodes(blocked), ["parameter", "sine", "sine", "add"])
        self.assertEqual(opcodes(merged), ["parameter", "sine", "add"])
        self.assertEqual([event.kind for event in merged.audit], ["blocked", "united"])
        self.assertEqual(merged.audit[1], hlopipe.AuditEvent("cse", "united", "b", "layer", ("1", "2", "1,2")))

    def test_rounds_differently_only_if_asked(self):
        quotient = "ENTRY e { x = f32[] parameter(0) c = f32[] constant(41) d = f32[] divide(x, c) }"
        self.assertIn("divide", opcodes(hlopipe.optimize(quotient)))
        self.assertIn("multiply", opcodes(hlopipe.optimize(quotient, numerics="fast")))

    def test_legalizes_for_a_target(self):
        gate = "ENTRY e { x = f32[] parameter(0) y = f32[] logistic(x) }"
        chip = {"version": 1, "without": ["logistic"]}
        self.assertIn("logistic", opcodes(hlopipe.optimize(gate, "legalize")))
        for options in ({"without": "logistic"}, {"without": ["sort", "logistic"]}, {"target": chip}):
            self.assertNotIn("logistic", opcodes(hlopipe.optimize(gate, "legalize", **options)))
        with self.assertRaisesRegex(hlopipe.Error, "the target has no exponential"):
            hlopipe.optimize(gate, "legalize", target=chip, without="exponential")
        self.assertRaisesRegex(hlopipe.Error, "missing.json", hlopipe.optimize, gate, target=Path("missing.json"))

    def test_errors_have_the_message_of_the_library(self):
        for message, program, options in [
            (r"<input>:1:28: error: .*y", "ENTRY e { x = f32[] negate(y) }", {}),
            ("empty", b"", {}),
            ("missing.hlo", Path("missing.hlo"), {}),
            (r"\./-", Path("-"), {}),
            ("did you mean 'algsimp'", TWINS, {"passes": "algsimpl"}),
            ("attr-policy: .*merge", TWINS, {"policies": {"layer": "merge"}}),
            ("numerics: 'loose'", TWINS, {"numerics": "loose"}),
            ("not a number", TWINS, {"timeout": float("nan")}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(hlopipe.Error, f"(?i){message}"):
                hlopipe.optimize(program, **options)
        self.assertRaisesRegex(TypeError, "NoneType", hlopipe.optimize, None)
        self.assertRaisesRegex(ValueError, "null character", hlopipe.optimize, TWINS, "cse\0x")

    def test_times_out(self):
        with self.assertRaises(TimeoutError) as caught:
            hlopipe.optimize(TWINS, timeout=0)
        self.assertIsInstance(pickle.loads(pickle.dumps(caught.exception)), hlopipe.DeadlineExceeded)
        self.assertEqual(hlopipe.optimize(TWINS, timeout=float("inf")).name, "twins")

    def test_runs_out_of_memory_and_goes_on(self):
        code = """if True:
            import resource, sys
            from pathlib import Path
            import hlopipe

            def size():
                return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()

            before = hlopipe.optimize(sys.argv[1])
            for room, program in (200, "/dev/zero"), (80, "large.hlo"):
                resource.setrlimit(resource.RLIMIT_AS, (size() + (room << 20), resource.RLIM_INFINITY))
                try:
                    hlopipe.optimize(Path(program))
                except MemoryError as error:
                    print(type(error).__name__, str(hlopipe.optimize(before)) == str(before))
            """
        with open("large.hlo", "w") as file:
            file.write("ENTRY e { x0 = f32[] parameter(0)\n")
            file.writelines(f"x{i + 1} = f32[] sine(x{i})\n" for i in range(1_000_000))
            file.write("}")
        # With a heap for each thread, glibc would have room in hand that the limit does not see.
        output = run_python(code, TWINS, env=os.environ | {"MALLOC_ARENA_MAX": "1"})
        self.assertEqual(output, "OutOfMemory True\n" * 2)

    def test_other_threads_run_meanwhile_and_ctrl_c_interrupts(self):
        os.mkfifo("pipe")

        def write():
            with open("pipe", "w") as pipe:  # Waits until the library is reading.
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                pipe.write(TWINS)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        writer = threading.Thread(target=write)
        writer.start()
        self.assertRaises(KeyboardInterrupt, hlopipe.optimize, Path("pipe"))
        writer.join()

    def test_works_at_exit(self):
        code = "import atexit, hlopipe, sys; atexit.register(lambda: print(hlopipe.optimize(sys.argv[1]).name))"
        self.assertEqual(run_python(code, TWINS), "twins\n")

    def test_threads_share_a_module(self):
        module = hlopipe.lower(DENSE)
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            texts = set(pool.map(lambda _: str(hlopipe.optimize(module)) + str(module), range(64)))
        self.assertEqual(len(texts), 1)


class LowerTest(unittest.TestCase):
    def test_takes_a_graph_in_any_form(self):
        module = hlopipe.lower(DENSE)
        self.assertIn("divide", opcodes(module))
        for model in str(DENSE), DENSE.read_text(), DENSE.read_bytes():
            self.assertEqual(str(hlopipe.lower(model)), str(module))
        self.assertEqual(str(hlopipe.lower(DENSE, passes="default")), str(hlopipe.optimize(module)))
        self.assertNotIn("divide", opcodes(hlopipe.optimize(module)))

    def test_takes_feeds_and_fetches_or_a_config(self):
        config = 'feed { id { node_name: "scaled" } shape { dim { size: 3 } } } fetch { id { node_name: "relu" } }'
        Path("config.pbtxt").write_text(config)
        for options in [
            {"feeds": {"scaled": [3]}, "fetches": ["relu"]},
            {"feeds": "scaled:3", "fetches": "relu:0"},
            {"config": config},
            {"config": "config.pbtxt"},
        ]:
            self.assertEqual(str(hlopipe.lower(DENSE, **options).entry.root.shape), "(f32[3])")
        for shape, text in ([], "(f32[])"), ([0], "(f32[0])"):
            self.assertEqual(str(hlopipe.lower(DENSE, feeds={"scaled": shape}, fetches="relu").entry.root.shape), text)

    def test_the_audit_has_the_events_of_lowering_once(self):
        module = hlopipe.lower(DENSE, fetches="scaled")
        self.assertEqual(module.audit, (hlopipe.AuditEvent("lower", "dead", "relu", "unit", ("vector",)),))
        self.assertEqual(hlopipe.optimize(module, "none").audit, module.audit)

    def test_errors_name_the_node(self):
        self.assertRaisesRegex(hlopipe.Error, "rleu", lambda: hlopipe.lower(DENSE, fetches="rleu"))


class ModuleTest(unittest.TestCase):
    def test_has_its_parts(self):
        module = hlopipe.optimize(TWINS, "none")
        x, a, b, root = module.instructions
        self.assertEqual(module.computations, (module.entry,))
        self.assertEqual((module.entry.name, module.entry.parameters, module.entry.root), ("main", (x,), root))
        self.assertEqual({root.operands[0]: 1, b: 2}, {a: 1, b: 2})
        self.assertEqual((a.name, a.opcode, a.attributes, a.callees), ("a", "sine", {"layer": "1"}, ()))
        self.assertEqual(a.metadata, hlopipe.Metadata("a", "Sin", "", 3))
        self.assertEqual(str(root), "%sum = f32[2]{0} add(%a, %b)")
        self.assertEqual(repr(module), "<hlopipe.Module twins of 4 instructions>")

    def test_shapes(self):
        shape = hlopipe.optimize("ENTRY e { x = (s8[2,<=3,?]{0,2,1}, (), token[]) parameter(0) }").entry.root.shape
        self.assertEqual(str(shape), "(s8[2,<=3,?], (), token[])")
        self.assertEqual(shape.elements[0], hlopipe.Shape("s8", (2, 3, None), (1, 2), (0, 2, 1)))

    def test_an_instruction_keeps_its_module_alive(self):
        root = hlopipe.optimize(TWINS).entry.root
        gc.collect()
        hlopipe.lower(DENSE)
        self.assertEqual(root.operands[1].attributes, {"layer": "2"})

    def test_values_may_be_any_bytes(self):
        module = tagged(r"\303\251\000\377")
        self.assertEqual(module.entry.root.attributes, {"k": "é\0\udcff"})
        self.assertEqual(hlopipe.optimize(str(module)).entry.root.attributes, module.entry.root.attributes)

    def test_the_audit_keeps_any_bytes(self):
        module = hlopipe.optimize(TWINS.replace('"2"', r'"\377"'), "cse", policies={"layer": "union"})
        self.assertEqual(module.audit[0].values, ("1", "\udcff", "1,\udcff"))

    def test_pickles(self):
        module = hlopipe.optimize(TWINS)
        copy = pickle.loads(pickle.dumps(module))
        self.assertEqual((str(copy), copy.audit), (str(module), module.audit))

    def test_pickles_what_only_a_proto_holds(self):
        module = hlopipe.optimize(hlopipe.optimize(TWINS).to_text("pbtxt") + 'device_type: "tpu"')
        for same in pickle.loads(pickle.dumps(module)), deepcopy(module):
            self.assertEqual(same.to_proto(), module.to_proto())
            self.assertIn(b"tpu", same.to_proto())

    def test_opens_what_releases_pickled(self):
        paths = sorted((ROOT / "tests/released").glob("*/module.pickle"))
        self.assertTrue(paths)
        for path in paths:
            module = pickle.loads(path.read_bytes())
            self.assertEqual(module.entry.root.operands[0].attributes, {"layer": "1,2"})
            self.assertEqual([(e.kind, e.values) for e in module.audit], [("united", ("1", "2", "1,2"))])

    def test_prints_and_warns(self):
        module = hlopipe.optimize(TWINS)
        self.assertNotIn("op_name", module.to_text(hide_metadata=True))
        with self.assertWarnsRegex(UserWarning, "stage") as caught:
            self.assertIn("digraph", module.to_text("dot", color_by="stage"))
        self.assertEqual(caught.filename, __file__)

    def test_displays_as_one_isolated_frame(self):
        module = tagged(r"\"></iframe></script><script>alert('&amp;')</script>")
        tags = []
        parser = html.parser.HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
        parser.feed(module._repr_html_())
        [(tag, attributes)] = tags
        self.assertEqual((tag, attributes["sandbox"]), ("iframe", "allow-scripts"))
        self.assertEqual(attributes["srcdoc"], module.to_text("html"))
        self.assertNotIn("<script>alert", attributes["srcdoc"])


class InstallationTest(unittest.TestCase):
    def test_is_typed_and_has_one_version(self):
        self.assertTrue((LIBRARIES.parent / "py.typed").exists())
        version = (ROOT / "VERSION").read_text().strip()
        self.assertEqual((hlopipe.__version__, importlib.metadata.version("hlopipe")), (version, version))

    def test_imports_no_framework(self):
        self.assertTrue({"jax", "tensorflow", "numpy"}.isdisjoint(sys.modules))

    def test_brings_abseil_miniz_and_snappy_and_no_libstdcxx(self):
        others = {library.name for library in LIBRARIES.rglob("*.so*") if not library.name.startswith("libabsl_")}
        self.assertEqual(others, {"libhlopipe.so", "libminiz.so.3", "libsnappy.so.1"})
        loaded = [line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "absl" in line]
        self.assertEqual({Path(path).parent for path in loaded}, {LIBRARIES.resolve()})
        self.assertRaises(AttributeError, lambda: ctypes.CDLL(None).hlopipe_version)

    def test_has_the_licences_of_what_it_holds(self):
        licenses = LIBRARIES / "licenses"
        listed = {line.split()[0].rstrip(":") for line in (licenses / "THIRD_PARTY").read_text().splitlines()}
        compiled_in = {"dagre", "fast_float", "libprotobuf-static", "libstdcxx", "nlohmann_json", "zlib"}
        self.assertEqual(listed, compiled_in | {"libabseil", "miniz", "snappy"})
        self.assertEqual({text.parent.name for text in licenses.glob("*/*")}, listed)
        self.assertIn("GNU GENERAL PUBLIC LICENSE", (licenses / "libstdcxx/GPL-3").read_text())

    def test_works_with_the_libstdcxx_of_the_system(self):
        system = [*Path("/usr/lib").glob("*/libstdc++.so.6"), *Path("/usr/lib64").glob("libstdc++.so.6")]
        self.assertTrue(system, "this test needs the system's libstdc++")
        code = "import ctypes, sys; ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL); import hlopipe\n"
        code += "print(hlopipe.lower(sys.argv[2], passes='default'), end='')"
        self.assertEqual(run_python(code, system[0], DENSE), str(hlopipe.lower(DENSE, passes="default")))

    def test_manual(self):
        check_manual(self, None)


if __name__ == "__main__":
    unittest.main()
