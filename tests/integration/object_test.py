#!/usr/bin/env python3
"""A C program, built by the system's compiler with an object from hlo-translate, gives the right values.

usage: object_test.py HLO_TRANSLATE HLO_RUN RUNTIME_LIBRARY [CASE]

CASE is a folder with graph.pb, config.pbtxt, inputs.npz, expected.npz and case.json. Without it the model is one that
needs threads and both libraries, and the interpreter says what is right.
"""

import array
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

INPUT = """main {
  i = f32[8192] iota(), iota_dimension=0
  s = f32[8192] sine(i)
  x = f32[2,32,32,4] reshape(s)
}"""
WEIGHTS = ",".join("{" + ",".join(str((row * column) % 7 / 8) for column in range(8)) + "}" for row in range(64))
MODEL = """main {
  x = f32[2,32,32,4] parameter(0)
  i = f32[2304] iota(), iota_dimension=0
  c = f32[2304] cosine(i)
  k = f32[3,3,4,64] reshape(c)
  y = f32[2,32,32,64] convolution(x, k), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f
  t = f32[2,32,32,64] tanh(y)
  w = f32[64,8] constant({WEIGHTS})
  d = f32[2,32,32,8] dot(t, w), lhs_contracting_dims={3}, rhs_contracting_dims={0}
}""".replace("WEIGHTS", WEIGHTS)


def first_array(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("arr_0.npy").partition(b"\n")[2]


def make_case(hlo_run, folder):
    (folder / "input.hlo").write_text(INPUT)
    (folder / "model.hlo").write_text(MODEL)
    subprocess.run([hlo_run, "input.hlo", "--outputs=inputs.npz"], cwd=folder, check=True)
    subprocess.run([hlo_run, "model.hlo", "--inputs=inputs.npz", "--outputs=expected.npz"], cwd=folder, check=True)


def main(hlo_translate, hlo_run, runtime, case=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if case:
            source = [case / "graph.pb", f"--config={case / 'config.pbtxt'}"]
            tolerance = json.loads((case / "case.json").read_text())
        else:
            make_case(hlo_run, folder)
            case, source, tolerance = folder, ["model.hlo"], {"rtol": 1e-4, "atol": 1e-4}
        subprocess.run([hlo_translate, *source, "--emit=object", "-o", "model.o"], cwd=folder, check=True)
        shutil.copy(Path(__file__).parent / "call_model.c", folder)
        strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
        link = ["model.o", runtime, f"-Wl,-rpath,{runtime.parent}", "-lm", "-o", "program"]
        subprocess.run(["cc", *strict, "call_model.c", *link], cwd=folder, env={"PATH": "/usr/bin:/bin"}, check=True)
        given = first_array(case / "inputs.npz")
        output = subprocess.run([folder / "program"], input=given, stdout=subprocess.PIPE, check=True).stdout
        got, want = array.array("f", output), array.array("f", first_array(case / "expected.npz"))
    assert len(got) == len(want) > 0
    for i, (a, b) in enumerate(zip(got, want, strict=True)):
        assert abs(a - b) <= tolerance["atol"] + tolerance["rtol"] * abs(b), f"element {i} is {a}, not {b}"
    print(f"{len(got)} values agree")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
