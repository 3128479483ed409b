"""Times the example chip's whole pipeline beside `default`, in alternating rounds.

    ./bazelw build //examples/backend:backend-opt
    python3 tests/benchmarks/chip_benchmark.py bazel-bin/examples/backend/backend-opt MODULE.hlo...

The chip is given each module's custom calls that end in `_ffi`. A module with a `partition-id` is taken to be that of
one core already. Times are those of the passes alone, and the least of all rounds.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path


def measure(tool: Path, module: Path, rounds: int, folder: Path) -> str:
    text = module.read_text()
    target, timing = folder / "target.json", folder / "timing.json"
    calls = set(re.findall(r'custom_call_target="(\w*_ffi)"', text))
    target.write_text(json.dumps({"version": 1, "custom_calls": sorted(calls)}))
    whole = "default,fit-core" if " partition-id(" in text else "compile"
    seconds: dict[str, list[float]] = {"default": [], whole: []}
    for _ in range(rounds):
        for passes, times in seconds.items():
            flags = [f"--passes={passes}", f"--target={target}", f"--timing-json={timing}"]
            subprocess.run([str(tool), str(module), *flags, "-o", "/dev/null"], check=True, stderr=subprocess.DEVNULL)
            report = json.loads(timing.read_text())
            times.append(report["passes"])
    simplify, everything = min(seconds["default"]), min(seconds[whole])
    count = report["instructions_in"]
    return (
        f"| {module.stem} | {count:,} | {1e3 * simplify:.0f} ms | {1e3 * everything:.0f} ms"
        f" | {everything / simplify:.1f}× | {1e6 * everything / count:.1f} µs |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool", type=Path)
    parser.add_argument("modules", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=12)
    arguments = parser.parse_args()
    print("| module | instructions | `default` | whole | ratio | whole, an instruction |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for module in arguments.modules:
            print(measure(arguments.tool, module, arguments.rounds, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
