"""Trains a small classifier on all devices of JAX's default platform, and prints each step's loss."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec


def loss(weights: Any, images: jax.Array, labels: jax.Array) -> jax.Array:
    x = jax.lax.conv(images, weights["kernel"], (1, 1), "SAME")
    x = jax.lax.reduce_window(jnp.tanh(x), -np.inf, jax.lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
    x = jnp.maximum(x.reshape(len(x), -1) @ weights["hidden"] + weights["bias"], 0)
    scores = jax.nn.log_softmax(x @ weights["out"])
    return -jnp.take_along_axis(scores, labels[:, None], axis=1).mean()


def step(weights: Any, images: jax.Array, labels: jax.Array) -> tuple[Any, jax.Array]:
    value, gradients = jax.value_and_grad(loss)(weights, images, labels)
    return jax.tree.map(lambda weight, gradient: weight - 0.2 * gradient, weights, gradients), value


def main() -> None:
    mesh = Mesh(np.array(jax.devices()), "batch")
    shapes = {"kernel": (4, 1, 3, 3), "hidden": (64, 16), "bias": (16,), "out": (16, 3)}
    keys = jax.random.split(jax.random.key(0), len(shapes) + 1)
    weights = {name: 0.2 * jax.random.normal(keys[i], shape) for i, (name, shape) in enumerate(shapes.items())}
    weights = jax.device_put(weights, NamedSharding(mesh, PartitionSpec()))
    batch = jax.random.normal(keys[-1], (24, 1, 8, 8)), np.arange(24) % 3
    images, labels = jax.device_put(batch, NamedSharding(mesh, PartitionSpec("batch")))

    print(f"{mesh.size} devices of {jax.default_backend()}")
    train = jax.jit(step, donate_argnums=0)
    for _ in range(20):
        weights, value = train(weights, images, labels)
        print(value)


if __name__ == "__main__":
    main()
