"""Prints model.hlo: two dense layers, each tagged with its stage of a pipeline."""

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata


def model(x: jax.Array, w0: jax.Array, b0: jax.Array, w1: jax.Array, b1: jax.Array) -> jax.Array:
    with set_xla_metadata(stage="0"):
        hidden = jax.nn.relu(x @ w0 + b0)
    with set_xla_metadata(stage="1"):
        y = jnp.exp(jnp.maximum(hidden @ w1 + b1, 0))
        with set_xla_metadata(unit="scalar"):
            return jnp.tanh(y)


arguments = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in [(8, 4), (4, 16), (16,), (16, 2), (2,)]]
print(jax.jit(model).lower(*arguments).as_text("hlo").strip())
