"""The conda packages that the files of an environment come from."""

import json
from dataclasses import dataclass, field
from pathlib import Path


class PackagingError(Exception):
    """Something cannot be shipped as it is."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    files: list[str] = field(compare=False)
    # The package as it was published, in conda's cache. Only this copy has its licences, and conda has not written the
    # environment's path into it.
    folder: Path


class Environment:
    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix.resolve()
        self._packages: dict[str, Package] = {}
        self._owners: dict[str, str] = {}
        for path in (prefix / "conda-meta").glob("*.json"):
            record = json.loads(path.read_text())
            name, files, folder = record["name"], record["files"], Path(record["extracted_package_dir"])
            self._packages[name] = Package(name, record["version"], record.get("license", ""), files, folder)
            self._owners |= dict.fromkeys(files, name)

    def package(self, name: str) -> Package:
        if name not in self._packages:
            raise PackagingError(f"{self._prefix} has no package {name}")
        package = self._packages[name]
        if not package.folder.is_dir():
            raise PackagingError(
                f"{package.folder} is gone from conda's cache, and with it the licence of {name}. "
                f"Delete {self._prefix}/.complete, and the next build will install it again."
            )
        return package

    def package_of(self, path: str | Path) -> Package:
        """The package of the file that a path in the environment leads to."""
        name = self._resolve(path)
        if name not in self._owners:
            raise PackagingError(f"no package in {self._prefix} has {path}")
        return self.package(self._owners[name])

    def published(self, path: str | Path) -> Path:
        """That file as it was published."""
        return self.package_of(path).folder / self._resolve(path)

    def _resolve(self, path: str | Path) -> str:
        return (self._prefix / path).resolve().relative_to(self._prefix).as_posix()
