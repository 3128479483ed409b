"""Frees our programs and shared libraries from the build environment, so that they work wherever they are moved.

Every library of the environment that they need is copied as it is, unless it is for a wheel; those find each other
through the $ORIGIN that they were built with. The system supplies glibc and libgcc_s.

Code that we compile must run with the libstdc++ whose headers it saw, or a later one. Symbol versions do not reveal
all that it needs: since GCC 13 the library sets up std::cerr, where the headers used to. So a binary of ours either
links libstdc++ statically or gets the environment's. That copy has a folder of its own, so that the first kind never
brings it into a process, which can hold only one.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from licenses import write_licenses
from packages import Environment, Package, PackagingError

SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux.*)\.so\.\d+")
LIBSTDCXX = "libstdc++.so.6"
# The newest symbol versions of the oldest supported system, which has glibc 2.34 and GCC 12.
SYSTEM_VERSIONS: dict[str, tuple[int, ...]] = {"GLIBC": (2, 34), "GCC": (12, 0, 0)}
SYSTEM_LIBSTDCXX_VERSIONS: dict[str, tuple[int, ...]] = {"GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13)}
# All that oneDNN and RE2 need of a later libstdc++ than that. It is called only to end the process.
TERMINATE = "__cxa_call_terminate@CXXABI_1.3.15"


class Bundle:
    """Copies files out of the environment at `prefix`, and remembers their packages for the licences."""

    def __init__(self, prefix: Path, libraries: Path, *, for_wheel: bool = False) -> None:
        """A wheel brings no libstdc++, so its libraries are made to work with the oldest supported one."""
        self._for_wheel = for_wheel
        self.prefix = prefix
        self.libraries = libraries
        self._environment = Environment(prefix)
        self._packages: set[Package] = set()
        self._needed: dict[Path, list[str]] = {}

    def copy(self, source: Path, destination: Path) -> None:
        """Copies a file of the environment."""
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._environment.published(source), destination)
        self._packages.add(self._environment.package_of(source))

    def add_library(self, name: str) -> Path:
        """Bundles a shared library of the environment and all that it needs but libstdc++. Returns the copy."""
        source = self.prefix / "lib" / name
        if not source.exists():
            raise PackagingError(f"{name} is neither a system library nor in {source.parent}")
        copy = self.libraries / self._run("patchelf", "--print-soname", source).strip()
        if not copy.exists():
            self.copy(source, copy)
            if self._for_wheel:
                self._weaken_terminate(copy)
            self._add_needed(copy)
        return copy

    def relocate(self, binary: Path) -> None:
        """Makes a writable copy of one of our programs or shared libraries use bundled libraries."""
        self._add_needed(binary)
        folders, limits = [self.libraries], SYSTEM_VERSIONS
        if LIBSTDCXX in self._needed[binary]:
            folders.append(self._add_libstdcxx())
        else:
            limits = limits | SYSTEM_LIBSTDCXX_VERSIONS
        for file in self._loaded_with(binary):
            self._check_versions(file, limits)
        rpath = ":".join(f"$ORIGIN/{os.path.relpath(folder, binary.parent)}" for folder in folders)
        # RPATH, unlike RUNPATH, wins over an LD_LIBRARY_PATH with an older libstdc++. It also lets the search path of
        # the program count: a Python from conda then gets its own libstdc++, which a framework may need later.
        self._run("patchelf", "--force-rpath", "--set-rpath", rpath, binary)
        self.erase_prefix(binary)

    def erase_prefix(self, file: Path) -> None:
        """Overwrites the environment's path in a file of ours, where it lingers as the `__FILE__` of headers."""
        path = bytes(self.prefix)
        content = file.read_bytes()
        if path in content:
            file.write_bytes(content.replace(path, b"/nonexistent".ljust(len(path), b"/")[: len(path)]))

    def need_libstdcxx(self, binary: Path) -> None:
        """Before `relocate`, for a binary that has its own inside but whose libraries need a recent one."""
        self._run("patchelf", "--add-needed", LIBSTDCXX, binary)

    def rename(self, private: Collection[str]) -> None:
        """For a wheel, which can hold no links: each library is then needed only under the name of its file.

        A process has one library of each name, and may have another build of the `private` ones. They get new names.
        """
        files = [file for file in self._needed if file.parent == self.libraries]
        links = [path for path in self.libraries.iterdir() if path.is_symlink()]
        names = {link.name: os.readlink(link) for link in links}
        names |= {name: name.replace(".so", "-hlopipe.so", 1) for name in private}
        for file in files:
            for needed in self._needed[file]:
                if needed in names:
                    self._run("patchelf", "--replace-needed", needed, names[needed], file)
        for name in private:
            self._run("patchelf", "--set-soname", names[name], self.libraries / name)
            (self.libraries / name).rename(self.libraries / names[name])
        for link in links:
            link.unlink()

    def write_licenses(self, folder: Path, linked: Collection[str] = ()) -> None:
        """`linked` are further files of the environment whose code is in our binaries."""
        packages = self._packages | {self._environment.package_of(path) for path in linked}
        write_licenses(self._environment, packages, folder)

    def _add_needed(self, binary: Path) -> None:
        self._needed[binary] = self._run("patchelf", "--print-needed", binary).split()
        for name in self._bundled_needs(binary):
            if not (self.libraries / name).exists():
                copy = self.add_library(name)
                # A library that goes by several names (libgomp is libomp) must be loaded once.
                if copy.name != name:
                    (self.libraries / name).symlink_to(copy.name)

    def _weaken_terminate(self, library: Path) -> None:
        """Makes its need of TERMINATE weak, so that it loads where that is missing."""
        listing = self._run("readelf", "--sections", "--dyn-syms", "--version-info", "--wide", library)
        symbol = re.search(rf"^ *(\d+):.* UND {re.escape(TERMINATE)}", listing, re.MULTILINE)
        version = re.search(rf"^ *(0x\w+|0+): +Name: {re.escape(TERMINATE.partition('@')[2])} ", listing, re.MULTILINE)
        if symbol is None or version is None:
            return
        offsets = dict(re.findall(r" (DYNSYM|VERNEED) +\w+ (\w+)", listing))
        with library.open("r+b") as file:
            file.seek(int(offsets["DYNSYM"], 16) + 24 * int(symbol[1]) + 4)
            file.write(b"\x22")  # st_info: STB_WEAK, STT_FUNC
            file.seek(int(offsets["VERNEED"], 16) + int(version[1], 16) + 4)
            file.write(b"\x02")  # vna_flags: VER_FLG_WEAK

    def _add_libstdcxx(self) -> Path:
        """Returns its folder. With that on the linker's path, the compiler's own -lstdc++ finds it too."""
        copy = self.libraries / "gcc" / LIBSTDCXX
        if not copy.exists():
            self.copy(self.prefix / "lib" / LIBSTDCXX, copy)
            self._check_versions(copy, SYSTEM_VERSIONS)
            copy.with_name("libstdc++.so").symlink_to(LIBSTDCXX)
        return copy.parent

    def _bundled_needs(self, binary: Path) -> list[str]:
        return [name for name in self._needed[binary] if name != LIBSTDCXX and not SYSTEM_LIBRARY.fullmatch(name)]

    def _loaded_with(self, binary: Path) -> list[Path]:
        files = [binary]
        for file in files:
            for name in self._bundled_needs(file):
                library = self.libraries / (self.libraries / name).resolve().name
                if library not in files:
                    files.append(library)
        return files

    def _check_versions(self, binary: Path, limits: dict[str, tuple[int, ...]]) -> None:
        needs = self._run("readelf", "--version-info", "--wide", binary).partition("Version needs section")[2]
        for family, version in re.findall(r"Name: ([A-Z]+)_([\d.]+) +Flags: none", needs):
            if family in limits and tuple(map(int, version.split("."))) > limits[family]:
                raise PackagingError(f"{binary.name} needs {family}_{version}, which the supported systems lack")

    def _run(self, tool: str, *arguments: str | Path) -> str:
        command = [self.prefix / "bin" / tool, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env={"LC_ALL": "C"}).stdout
