"""Usage: chip_corpus_test.py CORPUS TOOLS XLA_OPT [TEXT]. The example's chip compiles and runs the corpus.

TOOLS is the folder of backend-opt and backend-run. Only cases with TEXT in their names run. It needs NumPy, as
with_jax.sh has it, and ends with the line `N passed, N failed`.

Each model, on one core and cut over four, comes out legal, in layouts that XLA accepts, and simulates to its expected
values. Each production module is compiled whole once the chip is given its foreign custom calls, and not before.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

CORPUS, TOOLS, XLA_OPT = (Path(argument) for argument in sys.argv[1:4])
SOURCE = (Path(__file__).parent.parent.parent / "examples/backend/target.cc").read_text()
CHIP = json.loads(re.search(r'R"\((.*?)\)"', SOURCE, re.S)[1])
PLUMBING = {"parameter", "tuple", "get-tuple-element"}
# These may have a type that the chip lacks, on its way in or out.
EDGES = PLUMBING | {"bitcast-convert", "complex", "convert", "custom-call", "imag", "real"}
# So may these, which only bring such a value to its place.
MOVES = {"bitcast", "copy"}
INSTRUCTION = re.compile(r"^ +(?:ROOT )?%\S+ = (.*?) ([a-z][a-z0-9-]*)\(.*$", re.M)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{Path(command[0]).name}: {done.stderr[:1500]}"
    return done.stdout


def calls_in(text):
    return set(re.findall(r'custom_call_target="([^"]*)"', text))


def check_is_legal(text, foreign=frozenset()):
    """Judges by the chip's description alone, without the code under test."""
    assert calls_in(text) <= {"chip.dense", *foreign}, calls_in(text)
    instructions = list(INSTRUCTION.finditer(text))
    assert instructions
    for line in instructions:
        shape, opcode = line.groups()
        assert opcode in {*CHIP["opcodes"], *PLUMBING, "custom-call"}, line[0]
        assert opcode in EDGES | MOVES or set(re.findall(r"(\w+)\[", shape)) <= {*CHIP["types"], "token"}, line[0]
        assert opcode != "dot" or re.match(r"f32\[\d+,\d+\]\{1,0", shape), line[0]


def check_values(model, outputs):
    case = json.loads((model / "case.json").read_text())
    with np.load(model / "expected.npz") as expected, np.load(outputs) as actual:
        assert sorted(actual) == sorted(expected)
        for name, want in expected.items():
            got = actual[name]
            assert (got.dtype, got.shape) == (want.dtype, want.shape), name
            if want.dtype == "V2":
                got, want = (array.view(ml_dtypes.bfloat16).astype(np.float32) for array in (got, want))
            if want.dtype.kind in "fc":
                np.testing.assert_allclose(got, want, case["rtol"], case["atol"], err_msg=name)
            else:
                assert got.tobytes() == want.tobytes(), name


def source_of(model):
    if (model / "config.pbtxt").exists():
        return [next(model.glob("graph.pb*")), f"--config={model / 'config.pbtxt'}"]
    return [model / "saved_model" if (model / "saved_model").exists() else model / "module.hlo"]


def with_split_parameters(text):
    """Hints that cut each of the entry's arrays along its longest dimension."""

    def split(line):
        dims = [int(size) for size in line[1].split(",")]
        hint = f'split="{dims.index(max(dims))}"'
        if "frontend_attributes={" in line[0]:
            return line[0].replace("frontend_attributes={", f"frontend_attributes={{{hint},")
        return f"{line[0]}, frontend_attributes={{{hint}}}"

    callees, entry = text.split("\nENTRY ")
    return callees + "\nENTRY " + re.sub(r"= \w+\[([\d,]+)\]\S* parameter\(.*", split, entry)


def check_model(model, cores, folder):
    source, placed, outputs = source_of(model), folder / "placed.hlo", folder / "outputs.npz"
    if cores > 1:
        text = run(TOOLS / "backend-opt", *source, "--passes=none", "--hide-metadata")
        source = [folder / "split.hlo"]
        source[0].write_text(with_split_parameters(text))
    run(TOOLS / "backend-opt", *source, "--passes=compile", "--verify-each", "--hide-metadata", "-o", placed)
    text = placed.read_text()
    assert ("num_partitions=4" in text) == (cores > 1)
    check_is_legal(text)
    run(XLA_OPT, placed, "--passes=layout-verifier")
    inputs = model / "inputs.npz"
    run(
        TOOLS / "backend-run",
        placed,
        "--backend=simulator",
        "--passes=none",
        f"--inputs={inputs}",
        f"--outputs={outputs}",
    )
    check_values(model, outputs)


def check_production(path, folder):
    source = path.read_text()
    foreign = {name for name in calls_in(source) if name.endswith("_ffi")}
    # XLA has partitioned some of them already.
    passes = "--passes=default,fit-core" if " partition-id(" in source else "--passes=compile"
    if foreign:
        done = subprocess.run([TOOLS / "backend-opt", path, passes], capture_output=True, text=True, check=False)
        reasons = set(re.findall(r"^  the target has (.*?), and ", done.stderr, re.M))
        assert done.returncode == 1 and reasons == {f'no custom call "{name}"' for name in foreign}, done.stderr[:1500]
    target = folder / "foreign.json"
    target.write_text(json.dumps({"version": 1, "custom_calls": sorted(foreign)}))
    check_is_legal(run(TOOLS / "backend-opt", path, passes, f"--target={target}", "--hide-metadata"), foreign)


def main():
    groups = [sorted(CORPUS.glob(pattern)) for pattern in ("hlo/models/*", "graphs/models/*", "production/*.hlo")]
    assert all(groups), f"{CORPUS} is not the corpus"
    cases = {
        f"{model.name} on {cores}": (check_model, model, cores) for model in groups[0] + groups[1] for cores in (1, 4)
    } | {path.stem: (check_production, path) for path in groups[2]}
    passed = failed = 0
    for name, (check, *arguments) in cases.items():
        if not all(text in name for text in sys.argv[4:]):
            continue
        try:
            with tempfile.TemporaryDirectory() as folder:
                check(*arguments, Path(folder))
            passed += 1
        except AssertionError as error:
            print(f"FAIL {name}: {error}", flush=True)
            failed += 1
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
