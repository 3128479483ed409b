"""Builds the wheel: Python sources, and libraries that Bazel builds.

The wheel is written here because setuptools before 70.1 can only write one with the help of another package.
"""

import base64
import hashlib
import io
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from setuptools import Command, setup

ROOT = Path(__file__).absolute().parent
LIBRARIES = "//python:libraries"


def build_libraries() -> dict[str, bytes]:
    """Shares the environment and the disk cache of all checkouts, and leaves neither a server nor outputs behind."""
    with tempfile.TemporaryDirectory() as scratch:
        bazel = [str(ROOT / "bazelw"), "--batch", f"--output_base={scratch}/output"]
        subprocess.run([*bazel, "build", f"--symlink_prefix={scratch}/", LIBRARIES], cwd=ROOT, check=True)
        return read_files(Path(scratch, "bin/python/libraries"), "**/*")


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
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


class BuildWheel(Command):  # type: ignore[misc]
    description = "build the wheel"
    user_options = [
        ("dist-dir=", "d", "where to put it"),
        ("libraries=", None, f"the output of {LIBRARIES}, if that has been built"),
        ("dist-info-dir=", None, "ignored; setuptools passes it"),
    ]

    def initialize_options(self) -> None:
        self.dist_dir = "dist"
        self.libraries: str | None = None
        self.dist_info_dir: str | None = None

    def finalize_options(self) -> None:
        pass

    def run(self) -> None:
        name = f"hlopipe-{self.distribution.get_version()}"
        # Through ctypes it suits any Python 3.
        tag = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
        libraries = read_files(Path(self.libraries), "**/*") if self.libraries else build_libraries()
        if "libhlopipe.so" not in libraries:
            raise FileNotFoundError(f"libhlopipe.so is not in the output of {LIBRARIES}")
        files = read_files(ROOT / "python", "hlopipe/*.py", "hlopipe/py.typed")
        files |= {f"hlopipe/lib/{path}": content for path, content in libraries.items()}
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


setup(version=(ROOT / "VERSION").read_text().strip(), cmdclass={"bdist_wheel": BuildWheel})
