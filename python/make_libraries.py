"""Makes the folder `hlopipe/lib` of the package: libhlopipe.so, the libraries that it needs, and their licences.

Usage: make_libraries.py ENVIRONMENT libhlopipe.so FOLDER
"""

import shutil
import sys
from pathlib import Path

from bundle import Bundle
from packages import PackagingError


def main() -> None:
    prefix, library, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    try:
        bundle = Bundle(prefix, folder)
        bundle.relocate(shutil.copyfile(library, folder / library.name))
        bundle.write_licenses(folder / "licenses")
    except PackagingError as error:
        sys.exit(f"make_libraries.py: {error}")


if __name__ == "__main__":
    main()
