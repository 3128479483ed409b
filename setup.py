"""Builds the wheel of the package `hlopipe`. That of the plugin is in python/plugin."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).absolute().parent / "python"))
from wheels import ROOT, Contents, set_up

set_up(Contents(ROOT / "python", "hlopipe", "libraries", "libhlopipe.so"))
