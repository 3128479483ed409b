"""Builds the wheel of the platform `hlopipe` for JAX."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).absolute().parent.parent))
from wheels import ROOT, VERSION, Contents, set_up

set_up(
    Contents(ROOT / "python/plugin", "jax_plugins/hlopipe_pjrt", "plugin_libraries", "libhlopipe_pjrt_cpu.so"),
    install_requires=[f"hlopipe=={VERSION}"],
)
