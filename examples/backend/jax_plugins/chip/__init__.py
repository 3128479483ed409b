"""JAX finds this module by its namespace. The plugin's library lies beside it."""

from pathlib import Path

import hlopipe.jax


def initialize() -> None:
    hlopipe.jax.register_plugin("chip", Path(__file__).with_name("libchip.so"))
