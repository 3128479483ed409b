"""A reading of XLA's dumps that shares nothing with `--compare`, by which to check its findings."""

import collections
import json
import re
import subprocess
from typing import NamedTuple

TOOL = "tools/hlo-opt"
HEAVY = set(
    [
        "dot",
        "convolution",
        "all-reduce",
        "all-gather",
        "all-to-all",
        "sort",
        "scatter",
        "gather",
        "reduce",
        "reduce-window",
    ]
)
NAME = re.compile(r"(?<![\w*])[A-Za-z_][\w.-]*")
HINTS = re.compile(r', frontend_attributes=\{((?:[\w.]+="(?:[^"\\]|\\.)*",?)*)\}')


class Instruction(NamedTuple):
    opcode: str
    hints: dict
    operands: list


def compare(*arguments):
    """Returns the exit code and all findings."""
    command = [TOOL, "--compare", "--compare-report=json", *arguments]
    run = subprocess.run(command, capture_output=True, check=False)
    assert run.stdout, run.stderr
    return run.returncode, [f for module in json.loads(run.stdout)["modules"] for f in module["findings"]]


def series(folder):
    """The dumps of the folder's one module, in their order."""
    steps = sorted(path for path in folder.glob("*.txt") if re.search(r"\.\d{4}\.[^.]*\.after_", path.name))
    return [*folder.glob("*.before_optimizations.txt"), *steps, *folder.glob("*after_optimizations.txt")]


def read(path):
    """The instructions that the result needs, by name."""
    everything, needs, computation = {}, collections.defaultdict(list), None
    for line in path.read_text().splitlines():
        if header := re.match(r"(ENTRY )?%?(\S+) .*\{$", line):
            computation = header[2]
            needs["ENTRY" if header[1] else None].append(("computation", computation))
        elif found := re.match(r"  (ROOT )?%?(\S+) = .*? ([a-z][a-z0-9-]*)\((.*?)\)(, .*)?$", line):
            root, name, opcode, operands, rest = found.groups("")
            hints = HINTS.search(rest)
            pairs = re.findall(r'([\w.]+)="((?:[^"\\]|\\.)*)"', hints[1]) if hints else []
            everything[name] = Instruction(opcode, dict(pairs), NAME.findall(operands))
            needs[name] = everything[name].operands + [("computation", c) for c in NAME.findall(rest)]
            if root:
                needs["computation", computation] = [name]
    live, waiting = set(), ["ENTRY"]
    while waiting:
        if (name := waiting.pop()) not in live:
            live.add(name)
            waiting += needs[name]
    return {name: instruction for name, instruction in everything.items() if name in live}


def heavy_work(instructions, key):
    """How often each heavy opcode has each value of `key`. A combined collective counts for each operand."""
    counts = collections.Counter()
    for opcode, hints, operands in instructions.values():
        if opcode in HEAVY:
            counts[opcode, hints.get(key)] += len(operands) if opcode in ("all-reduce", "all-gather") else 1
    return counts


def without_hints(text):
    return HINTS.sub("", text)
