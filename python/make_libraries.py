"""Makes the folder `lib` of a package: a library of ours, the libraries that it needs, and their licences."""

import argparse
import shutil
import sys
from pathlib import Path

from bundle import Bundle
from packages import PackagingError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "prefix", "library", "folder":
        parser.add_argument(name, type=Path)
    parser.add_argument("--private", nargs="*", default=[], help="bundled libraries to give names of their own")
    parser.add_argument("--linked", nargs="*", default=[], help="files of the environment that are in the library")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    try:
        bundle = Bundle(options.prefix, options.folder, for_wheel=True)
        bundle.relocate(shutil.copyfile(options.library, options.folder / options.library.name))
        bundle.rename(options.private)
        bundle.write_licenses(options.folder / "licenses", options.linked)
    except PackagingError as error:
        sys.exit(f"make_libraries.py: {error}")


if __name__ == "__main__":
    main()
