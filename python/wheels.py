"""Builds a wheel, for the two setup.py: Python sources, and libraries that Bazel builds.

It is written here because setuptools before 70.1 can only write one with the help of another package.
"""

import base64
import dataclasses
import hashlib
import io
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from setuptools import Command, setup

ROOT = Path(__file__).absolute().parent.parent
VERSION = (ROOT / "VERSION").read_text().strip()
# To compress a larger one well takes minutes.
LARGE_FILE = 1 << 25


@dataclasses.dataclass(frozen=True)
class Contents:
    sources: Path
    package: str
    """Its folder, in `sources` and in the wheel."""
    libraries: str
    """The target in //python that makes the package's folder `lib`."""
    library: str
    """The file that this must have."""


def build_libraries(target: str) -> dict[str, bytes]:
    """Shares the environment and the disk cache of all checkouts, and leaves neither a server nor outputs behind."""
    with tempfile.TemporaryDirectory() as scratch:
        bazel = [str(ROOT / "bazelw"), "--batch", f"--output_base={scratch}/output"]
        subprocess.run([*bazel, "build", f"--symlink_prefix={scratch}/", f"//python:{target}"], cwd=ROOT, check=True)
        return read_files(Path(scratch, "bin/python", target), "**/*")


def read_files(folder: Path, *patterns: str) -> dict[str, bytes]:
    paths = [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}


def write_wheel(path: Path, files: dict[str, bytes], record_name: str) -> None:
    """The same files always give the same bytes."""
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(content)}\n"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in {**files, record_name: f"{record}{record_name},,\n".encode()}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.endswith(".so") else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, 1 if len(content) > LARGE_FILE else None)


class BuildWheel(Command):  # type: ignore[misc]
    contents: Contents
    description = "build the wheel"
    user_options = [
        ("dist-dir=", "d", "where to put it"),
        ("libraries=", None, "the folder of the libraries, if Bazel has built that"),
        ("dist-info-dir=", None, "ignored; setuptools passes it"),
    ]

    def initialize_options(self) -> None:
        self.dist_dir = "dist"
        self.libraries: str | None = None
        self.dist_info_dir: str | None = None

    def finalize_options(self) -> None:
        pass

    def run(self) -> None:
        name = f"{self.distribution.get_name().replace('-', '_')}-{VERSION}"
        # Through ctypes it suits any Python 3.
        tag = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
        contents = self.contents
        libraries = read_files(Path(self.libraries), "**/*") if self.libraries else build_libraries(contents.libraries)
        if contents.library not in libraries:
            raise FileNotFoundError(f"{contents.library} is not in the output of //python:{contents.libraries}")
        files = read_files(contents.sources, f"{contents.package}/*.py", f"{contents.package}/py.typed")
        files |= {f"{contents.package}/lib/{path}": content for path, content in libraries.items()}
        files[f"{name}.dist-info/METADATA"] = self._metadata()
        files[f"{name}.dist-info/licenses/LICENSE"] = (ROOT / "LICENSE").read_bytes()
        files[f"{name}.dist-info/WHEEL"] = (
            f"Wheel-Version: 1.0\nGenerator: hlopipe\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
        )
        Path(self.dist_dir).mkdir(parents=True, exist_ok=True)
        write_wheel(Path(self.dist_dir, f"{name}-{tag}.whl"), files, f"{name}.dist-info/RECORD")

    def egg2dist(self, egg_info: str, dist_info: str) -> None:
        """Is how setuptools gets the metadata that pip asks for before it builds."""
        Path(dist_info).mkdir(parents=True, exist_ok=True)
        Path(dist_info, "METADATA").write_bytes(self._metadata())
        shutil.rmtree(egg_info)

    def _metadata(self) -> bytes:
        text = io.StringIO()
        self.distribution.metadata.write_pkg_file(text)
        return text.getvalue().encode()


def set_up(contents: Contents, **arguments: Any) -> None:
    setup(
        version=VERSION,
        cmdclass={"bdist_wheel": type("bdist_wheel", (BuildWheel,), {"contents": contents})},
        **arguments,
    )
