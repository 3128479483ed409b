"""Makes the folder `hlopipe/lib` of the package: libhlopipe.so, an abseil of its own, and their licences.

    make_libraries.py ENVIRONMENT libhlopipe.so FOLDER

jaxlib may have loaded the very same release of abseil. The dynamic linker takes two libraries for one if they share a
name, and lets one in the global scope stand in for the other's symbols. So our copy gets other names for both.
"""

import functools
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bundle import Bundle

# Abseil's symbols have its release in them. The new name is as long, so they are still well mangled.
RELEASE = re.compile(r"lts_\d{8}")
PRIVATE = "hlopipe_absl"


def run(prefix: Path, tool: str, *arguments: str | Path) -> str:
    return subprocess.check_output([prefix / "bin" / tool, *arguments], text=True)


def private_name(library: str) -> str:
    return re.sub(r"^libabsl_(\w+)\.so.*", rf"lib{PRIVATE}_\1.so", library)


def make_private(prefix: Path, library: Path) -> None:
    patchelf = functools.partial(run, prefix, "patchelf")
    symbols = run(prefix, "nm", "--dynamic", "--format=just-symbols", library).split()
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{name} {RELEASE.sub(PRIVATE, name)}\n" for name in symbols if RELEASE.search(name))
        renames.flush()
        patchelf("--rename-dynamic-symbols", renames.name, library)
    edits = ["--set-soname", private_name(library.name)]
    for needed in patchelf("--print-needed", library).split():
        if private_name(needed) != needed:
            edits += ["--replace-needed", needed, private_name(needed)]
    patchelf(*edits, library)
    # Unlike RUNPATH, RPATH lets the program's own search path count. A Python from conda then gets its libstdc++, which
    # a framework that is imported later needs, and not the system's older one.
    patchelf("--force-rpath", "--set-rpath", "$ORIGIN", library)
    library.rename(library.with_name(private_name(library.name)))


def main() -> None:
    prefix, library, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    bundle = Bundle(prefix, folder)
    bundle.relocate(shutil.copyfile(library, folder / library.name))
    bundle.write_licenses(folder / "licenses")
    for file in sorted(folder.glob("*.so*")):
        make_private(prefix, file)


if __name__ == "__main__":
    main()
