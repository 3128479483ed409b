#!/usr/bin/env python3
"""Frees programs and shared libraries from the build environment, so that they work wherever they are moved.

    bundle.py --prefix=ENVIRONMENT --libraries=out/lib --licenses=out/licenses out/bin/hlo-opt out/libhlopipe.so

The files, which must be writable copies, are changed in place. Every library of the environment that they need is
copied to --libraries and found through $ORIGIN. The system supplies only glibc and GCC's runtime: a process can hold
one libstdc++, so a bundled one would lose against the host's or shadow a newer one. No symbolic links are made, since a
wheel cannot hold them.
"""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux.*)\.so\.\d+")
# The newest symbol versions of glibc 2.34 and of GCC 12's libstdc++.
BASELINE = {"GLIBC": (2, 34), "GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13)}
# Files that stand for what is compiled into hlopipe's own binaries.
COMPILED_IN = ["lib/libprotobuf.a", "include/fast_float/fast_float.h"]
# GCC's libraries come with their exception to the GPL, but not with the GPL itself.
GPL_TEXT = Path("/usr/share/common-licenses/GPL-3")


class BundleError(Exception):
    """A file cannot be made to work without the environment."""


def elf_hash(name: bytes) -> bytes:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return struct.pack("=I", value)


class Bundle:
    """Copies files out of the environment at `prefix`, and remembers which for their licences."""

    def __init__(self, prefix: Path, libraries: Path) -> None:
        self.prefix = prefix
        self.libraries = libraries
        self._copied = {prefix.resolve() / path for path in COMPILED_IN}

    def copy(self, source: Path, destination: Path) -> None:
        """Copies a file of the environment."""
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination)
        self._copied.add(source.resolve())

    def add_library(self, name: str) -> str:
        """Bundles a shared library of the environment and all that it needs. Returns the name of the copy."""
        source = self.prefix / "lib" / name
        if not source.exists():
            raise BundleError(f"{name} is neither a system library nor in {source.parent}")
        # One library may go by several names (libgomp is libomp), and must be loaded once.
        soname = self._run("patchelf", "--print-soname", source).strip()
        copy = self.libraries / soname
        if source.resolve() not in self._copied:
            self.copy(source, copy)
            copy.chmod(0o755)
            self.relocate(copy)
        return soname

    def relocate(self, binary: Path) -> None:
        """Makes a program or a shared library use bundled libraries."""
        edits = []
        for name in self._run("patchelf", "--print-needed", binary).split():
            if not SYSTEM_LIBRARY.fullmatch(name) and not (self.libraries / name).exists():
                soname = self.add_library(name)
                if soname != name:
                    edits.append(["--replace-needed", name, soname])
        rpath = os.path.join("$ORIGIN", os.path.relpath(self.libraries, binary.parent))
        old_rpath = self._run("patchelf", "--print-rpath", binary).strip()
        if os.path.normpath(old_rpath) != os.path.normpath(rpath):
            edits.append(["--set-rpath", rpath])
        for edit in edits:
            self._run("patchelf", *edit, binary)
        self._avoid_call_terminate(binary)
        self._check_baseline(binary)
        self.erase_prefix(binary)

    def erase_prefix(self, file: Path) -> None:
        """Overwrites the environment's path, which lingers in `__FILE__` and in the defaults of some libraries."""
        path = bytes(self.prefix)
        content = file.read_bytes()
        if path in content:
            file.write_bytes(content.replace(path, b"/nonexistent".ljust(len(path), b"/")[: len(path)]))

    def write_licenses(self, folder: Path) -> None:
        """Writes hlopipe's licence, those of the packages that were copied from, and the list THIRD_PARTY."""
        (folder / "dagre").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / "LICENSE", folder / "LICENSE")
        shutil.copyfile(ROOT / "third_party/dagre/LICENSE", folder / "dagre/LICENSE")
        lines = ["dagre: MIT\n"]
        copied = {os.path.relpath(path, self.prefix.resolve()) for path in self._copied}
        for record in sorted((self.prefix / "conda-meta").glob("*.json")):
            package = json.loads(record.read_text())
            if copied.isdisjoint(package["files"]):
                continue
            lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
            cached = Path(package["extracted_package_dir"], "info/licenses")
            texts = [path for path in cached.rglob("*") if path.is_file()]
            texts += [self.prefix / path for path in package["files"] if path.startswith("share/licenses/")]
            if package["license"].startswith("GPL-3.0"):
                if GPL_TEXT.is_file():
                    texts.append(GPL_TEXT)
                else:
                    print(f"warning: there is no {GPL_TEXT} to include for {package['name']}", file=sys.stderr)
            if not texts:
                print(f"warning: {cached} is gone, so its licence is named but not included", file=sys.stderr)
            for text in texts:
                name = text.relative_to(cached) if text.is_relative_to(cached) else text.name
                self.copy(text, folder / package["name"] / name)
        (folder / "THIRD_PARTY").write_text("".join(sorted(lines)))

    def _avoid_call_terminate(self, binary: Path) -> None:
        """Lets a library that GCC 14 built run on an older libstdc++, if `__cxa_call_terminate` is all that it lacks.

        That function is reached when an exception leaves a `noexcept` function, where earlier compilers call
        `std::terminate`. Both names are overwritten by shorter ones, so nothing moves.
        """
        old, new = b"CXXABI_1.3.15", b"GLIBCXX_3.4"
        versions = self._needed_versions(binary)
        entry = re.search(rf"(0x\w+): +Name: {old.decode()} ", versions)
        section = re.search(r"Offset: (0x\w+)", versions)
        if not entry or not section:
            return
        symbols = re.findall(rf"(\S+)@{old.decode()}", self._run("nm", "--dynamic", "--undefined-only", binary))
        if symbols != ["__cxa_call_terminate"]:
            return
        content = bytearray(binary.read_bytes())
        for name, replacement in (old, new), (b"__cxa_call_terminate", b"_ZSt9terminatev"):
            content = content.replace(name + b"\0", replacement.ljust(len(name) + 1, b"\0"))
        start = int(section[1], 16) + int(entry[1], 16)
        content[start : start + 4] = elf_hash(new)
        binary.write_bytes(content)

    def _check_baseline(self, binary: Path) -> None:
        for family, version in re.findall(r"Name: ([A-Z]+)_([\d.]+)", self._needed_versions(binary)):
            if family in BASELINE and tuple(map(int, version.split("."))) > BASELINE[family]:
                raise BundleError(f"{binary} needs {family}_{version}, which is newer than the supported systems have")

    def _needed_versions(self, binary: Path) -> str:
        return self._run("readelf", "--version-info", "--wide", binary).partition("Version needs section")[2]

    def _run(self, tool: str, *arguments: str | Path) -> str:
        command = [self.prefix / "bin" / tool, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env={"LC_ALL": "C"}).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--prefix", type=Path, required=True, help="the conda environment")
    parser.add_argument("--libraries", type=Path, required=True, help="the folder for the libraries")
    parser.add_argument("--licenses", type=Path, required=True, help="the folder for the licences")
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    bundle = Bundle(options.prefix, options.libraries)
    try:
        for file in options.files:
            bundle.relocate(file)
    except BundleError as error:
        sys.exit(f"bundle.py: {error}")
    bundle.write_licenses(options.licenses)


if __name__ == "__main__":
    main()
