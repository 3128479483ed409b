"""Gathers the licences of all that is shipped, from the packages of the environment."""

import shutil
from collections.abc import Set
from pathlib import Path

from packages import Environment, Package, PackagingError

ROOT = Path(__file__).parent.parent
# Files that stand for what is compiled into hlopipe's own binaries.
COMPILED_IN = [
    "include/fast_float/fast_float.h",
    "include/nlohmann/json.hpp",
    "lib/libprotobuf.a",
    "lib/libstdc++.so",
    "lib/libz.a",
]
# Texts that some packages lack: another package that has each, and its path there.
BORROWED_TEXTS = {
    "GPL-3": ("make", "info/licenses/COPYING"),
    "LGPL-2.1": ("libiconv", "info/licenses/COPYING.LIB"),
    "notices.h": ("libprotobuf", "include/google/protobuf/compiler/notices.h"),
}
# GCC's packages have only the exception to the GPL, and `libgcc` holds libquadmath. Protobuf holds utf8_range.
MISSING_TEXTS = {
    "libgcc": ["GPL-3", "LGPL-2.1"],
    "libgfortran5": ["GPL-3"],
    "libprotobuf": ["notices.h"],
    "libprotobuf-static": ["notices.h"],
    "libstdcxx": ["GPL-3"],
}


def files_in(folder: Path) -> dict[Path, Path]:
    return {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}


def texts_of(environment: Environment, package: Package) -> dict[Path, Path]:
    """Maps the name of each licence text to its file."""
    texts = files_in(package.folder / "info/licenses")
    texts |= {Path(Path(path).name): package.folder / path for path in package.files if "share/licenses/" in path}
    for name in MISSING_TEXTS.get(package.name, []):
        lender, path = BORROWED_TEXTS[name]
        texts[Path(name)] = environment.package(lender).folder / path
    if not texts:
        raise PackagingError(f"{package.name} has no licence text; name one in MISSING_TEXTS of packaging/licenses.py")
    return texts


def write_licenses(environment: Environment, bundled: Set[Package], folder: Path) -> None:
    """Writes hlopipe's licence, a folder for each package, and the list THIRD_PARTY."""
    files = {Path("LICENSE"): ROOT / "LICENSE", Path("dagre/LICENSE"): ROOT / "third_party/dagre/LICENSE"}
    lines = ["dagre: MIT\n"]
    for package in bundled | {environment.package_of(path) for path in COMPILED_IN}:
        lines.append(f"{package.name} {package.version}: {package.license}\n")
        files |= {package.name / name: text for name, text in texts_of(environment, package).items()}
        # Whoever passes on such a library must say where its source is. The recipe does, and has the patches.
        if package in bundled and "GPL" in package.license:
            recipe = files_in(package.folder / "info/recipe")
            files |= {Path(package.name, "recipe", name): file for name, file in recipe.items()}
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
    (folder / "THIRD_PARTY").write_text("".join(sorted(lines)))
