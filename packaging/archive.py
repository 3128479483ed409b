"""Packs a relocatable archive. Its one folder, hlopipe-VERSION, holds:

    bin/                          the tools
    include/hlopipe.h             the C API
    include/hlopipe/              the C++ headers, under their paths in the repository
    include/hlopipe/third_party/  the headers of abseil and googletest
    include/hlopipe/graph/        those of the graph library and of protobuf, which other programs must not find
    lib/                          our libraries, cmake/hlopipe/ and pkgconfig/
    lib/hlopipe/                  the libraries of others, and linker scripts that list them
    lib/hlopipe/gcc/              the libstdc++ that the tools and the C++ libraries were built with
    share/licenses/hlopipe/

What belongs to others has folders of its own, so that it shadows nothing if the archive is unpacked into /usr/local.
"""

import argparse
import gzip
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from bundle import Bundle
from licenses import ROOT
from packages import PackagingError

# By the folder of include/hlopipe that they go to.
THIRD_PARTY_HEADERS = {
    "third_party": ["absl/**/*", "gmock/**/*", "gtest/**/*"],
    "graph": ["google/protobuf/**/*.h", "google/protobuf/**/*.inc", "utf8_*.h"],
}
# The libraries that those headers call. A program needs few of them, and a linker script lets the linker choose.
LINKER_SCRIPTS = {
    "hlopipe_abseil.ld": ["libabsl_*.so"],
    "hlopipe_googletest.ld": ["libgmock_main.so", "libgmock.so", "libgtest.so"],
    "hlopipe_protobuf.ld": ["libprotobuf.so", "libutf8_validity.so"],
}


def install(source: Path, destination: Path, mode: int = 0o644) -> Path:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    destination.chmod(mode)
    return destination


def add_binaries(options: argparse.Namespace, bundle: Bundle, root: Path) -> None:
    for tool in options.tools:
        bundle.relocate(install(tool, root / "bin" / tool.name, 0o755))
    for library in options.libraries:
        if library.suffix == ".a":
            bundle.erase_prefix(install(library, root / "lib" / library.name))
            continue
        copy = install(library, root / "lib" / library.name, 0o755)
        if library.name == "libhlopipe_pjrt_cpu.so":  # For oneDNN and RE2.
            bundle.need_libstdcxx(copy)
        bundle.relocate(copy)
    for script, patterns in LINKER_SCRIPTS.items():
        files = [file for pattern in patterns for file in sorted((bundle.prefix / "lib").glob(pattern))]
        names = "".join(f"  {bundle.add_library(file.name).name}\n" for file in files)
        (bundle.libraries / script).write_text(f"INPUT(AS_NEEDED(\n{names}))\n")


def add_headers(options: argparse.Namespace, bundle: Bundle, include: Path) -> None:
    install(options.c_header, include / options.c_header.name)
    for header in options.headers:
        install(header, include / "hlopipe" / header)
    for header in options.graph_headers:
        is_generated = header.is_relative_to(options.generated_folder)
        path = header.relative_to(options.generated_folder) if is_generated else header
        install(header, include / "hlopipe/graph" / path)
    source = bundle.prefix / "include"
    for folder, patterns in THIRD_PARTY_HEADERS.items():
        for header in (file for pattern in patterns for file in source.glob(pattern) if file.is_file()):
            bundle.copy(header, include / "hlopipe" / folder / header.relative_to(source))


def add_package_files(files: list[Path], version: str, lib: Path) -> None:
    for file in files:
        copy = install(file, lib / ("pkgconfig" if file.suffix == ".pc" else "cmake/hlopipe") / file.name)
        copy.write_text(copy.read_text().replace("@VERSION@", version))


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """The same inputs give the same bytes, whoever builds them and when. Some tools refuse a time of zero."""
    mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry.replace(mtime=946684800, mode=mode, uid=0, gid=0, uname="", gname="", deep=False)


def pack(options: argparse.Namespace, root: Path) -> None:
    bundle = Bundle(options.prefix, root / "lib/hlopipe")
    add_binaries(options, bundle, root)
    add_headers(options, bundle, root / "include")
    bundle.write_licenses(root / "share/licenses/hlopipe")
    version = (ROOT / "VERSION").read_text().strip()
    add_package_files(options.package_files, version, root / "lib")
    with (
        gzip.GzipFile(options.output, "wb", options.compression, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as tar,
    ):
        tar.add(root, f"hlopipe-{version}", filter=anonymous)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compression", type=int, required=True)
    for name in "prefix", "output", "c-header", "generated-folder":
        parser.add_argument(f"--{name}", type=Path, required=True)
    for name in "tools", "libraries", "headers", "graph-headers", "package-files":
        parser.add_argument(f"--{name}", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(dir=options.output.parent) as root:
            pack(options, Path(root))
    except PackagingError as error:
        sys.exit(f"archive.py: {error}")


if __name__ == "__main__":
    main()
