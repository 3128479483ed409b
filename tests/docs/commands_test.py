#!/usr/bin/env python3
"""Runs the shell commands in the code blocks of README.md and docs/*.md.

A paragraph of code consists of commands if its first line is one. The commands of a page run in order, in a folder of
their own that starts with the files of fixtures/make.sh. A paragraph that follows them in the same block is their
output: they must print each of its lines. Bazel starts the test at the root of its runfiles.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path.cwd()
VARIABLES = r"(?:[A-Z_]+=(?:'[^']*'|\"[^\"]*\"|\S*) +)*"
PROGRAMS = "hlo-[a-z]+|graph-edit|bazel|cmake|make|cc|c\\+\\+|pip|python3?|tar|cd|export|git|curl"
COMMAND = re.compile(rf"{VARIABLES}(?:{PROGRAMS}|[\w.-]*/[\w./-]+)(?: |$)")

# The commands that cannot run inside a test, and what does run them.
RUN_ELSEWHERE = {
    r"\./bazelw (test //\S+|build //tools\S+|run //tools:hlo-opt .*)": ".ci/run",
    r"\./bazelw run //\S+_page_refresh": "the page's own test, which runs the same script (bazel/generated_page.bzl)",
    r"\./bazelw run //tests/benchmarks:.*": "people, since it measures time; .ci/run builds it",
    r"\./bazelw run //examples/backend(:backend-run)? .*": "tests/lit/backend.hlo",
    r"\./bazelw run //examples/backend:backend-opt .*": "tests/lit/rewrite_builder.test",
    r"\./bazelw build //packaging:\w+|(tar|cmake|export PKG_CONFIG_PATH)\b.*|cc .*pkg-config.*": (
        "tests/integration/install/archive_test.sh"
    ),
    r"dot -Tsvg .*": "tests/browser/run",
    r"python train\.py": "//tests/integration:compare_jax_test",
}


@dataclass
class Example:
    commands: list[str]
    output: list[str] = field(default_factory=list)


def code_blocks(page):
    """The indented blocks, and the fenced ones that are not in another language."""
    fence = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.M | re.S)

    def indent(match):
        code = re.sub(r"(?m)^(?=.)", "    ", match[2]) if match[1] in ("", "sh", "bash", "shell") else ""
        return f"fence\n\n{code}\nfence"

    return re.findall(r"(?<=\n\n)(?: {4,}\S.*\n+)+", fence.sub(indent, page + "\n"))


def examples(page):
    found = []
    for block in code_blocks(page):
        last = None
        for paragraph in re.sub(r"\\\n *", "", block).strip().split("\n\n"):
            lines = [line.strip() for line in paragraph.splitlines()]
            if COMMAND.match(lines[0]):
                last = Example(lines)
                found.append(last)
            elif last:
                last.output += lines
    return found


def is_run_elsewhere(command):
    return any(re.fullmatch(rf"{VARIABLES}(?:{pattern})(?: +#.*)?", command) for pattern in RUN_ELSEWHERE)


def run(command, folder):
    """Returns the exit code and all that was printed."""
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": f"{ROOT}/tools:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    return result.returncode, result.stdout.decode(errors="replace")


def problems(page, folder):
    for example in examples(page):
        printed = []
        for command in example.commands:
            if is_run_elsewhere(command):
                continue
            code, text = run(command, folder)
            printed += [line.split() for line in text.splitlines()]
            if code != 0:
                yield f"`{command}` exits with {code}; mend it, or add to the fixtures or RUN_ELSEWHERE:\n{text}"
        for line in example.output:
            if printed and line.split() not in printed:
                yield f"`{example.commands[-1]}` does not print `{line}`"


class CommandsTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_pages(self):
        fixtures = shutil.copytree(ROOT / "tests/docs/fixtures", self.scratch / "fixtures")
        shutil.copytree(ROOT / "examples", fixtures / "examples")
        code, text = run("source make.sh", fixtures)
        self.assertEqual(code, 0, text)
        for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
            with self.subTest(path.name):
                found = list(problems(path.read_text(), shutil.copytree(fixtures, self.scratch / path.stem)))
                self.assertFalse(found, "\n" + "\n".join(found))

    def test_finds_commands_and_nothing_else(self):
        page = (
            "Text\n\n    A='b c' hlo-opt x \\\n      y\n    cat z\n\n    shown\n\n"
            "1. Item\n\n       ./script\n\nText\n\n    hlo-opt: error: no\n      hlo-opt again\n\n"
            "```sh\ngraph-edit w\n```\n\n```c++\n\n    hlo-run v\n```\n"
        )
        self.assertEqual(
            examples(page),
            [Example(["A='b c' hlo-opt x y", "cat z"], ["shown"]), Example(["./script"]), Example(["graph-edit w"])],
        )

    def test_reports_stale_pages(self):
        for code in ("hlo-opt --gone", "./unlisted", "hlo-opt --version\n\n    something else"):
            self.assertEqual(len(list(problems(f"Text\n\n    {code}\n", self.scratch))), 1, code)


if __name__ == "__main__":
    unittest.main()
