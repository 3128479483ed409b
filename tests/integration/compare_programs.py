"""Tagged JAX programs of the kinds that users have. Each returns a function and its arguments."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata as tag
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)


def array(*shape, dtype=jnp.float32, split=None):
    return jax.ShapeDtypeStruct(shape, dtype, sharding=None if split is None else NamedSharding(mesh(), split))


def mesh():
    return Mesh(np.array(jax.devices()).reshape(2, 2), ("data", "model"))


def lossy():
    def function(x):
        with tag(stage="first"):
            first = jnp.sin(x)
        with tag(stage="second"):
            second = jnp.sin(x)
        with tag(stage="sum"):
            total = jnp.cumsum(x, axis=0)
        return first + second, total

    return function, [array(64, 64)]


def intact():
    def function(x):
        with tag(unit="matrix"):
            y = x @ x
        with tag(unit="vector"):
            return jnp.tanh(y / 4)

    return function, [array(64, 64)]


def all_reduces():
    @functools.partial(jax.shard_map, mesh=mesh(), in_specs=P("data"), out_specs=P())
    def function(x, y):
        with tag(layer="1"):
            x = lax.psum(x, "data")
        with tag(layer="2"):
            y = lax.psum(y, "data")
        return x, y

    return function, [array(8, 4), array(8, 6)]


def intact_shard_map():
    @functools.partial(jax.shard_map, mesh=mesh(), in_specs=P("data"), out_specs=P("data"))
    def function(x):
        with tag(layer="1"):
            return jnp.tanh(x)

    return function, [array(8, 4)]


def loss(weights, x, y):
    for i, w in enumerate(weights):
        with tag(layer=str(i)):
            x = jax.nn.relu(x @ w) if i < 2 else x @ w
    with tag(layer="loss"):
        return jnp.mean((x - y) ** 2)


def descend(weights, gradients):
    with tag(layer="update"):
        return [w - 0.1 * g for w, g in zip(weights, gradients, strict=True)]


def automatic_step():
    def function(weights, x, y):
        value, gradients = jax.value_and_grad(loss)(weights, x, y)
        return value, descend(weights, gradients)

    splits = [P(None, "model"), P("model", None), P("data", "model")]
    batch = array(16, 32, split=P("data"))
    return function, [[array(32, 32, split=split) for split in splits], batch, batch]


def manual_step():
    @functools.partial(jax.shard_map, mesh=mesh(), in_specs=(P(), P("data"), P("data")), out_specs=P(), check_vma=False)
    def function(weights, x, y):
        value, gradients = jax.value_and_grad(loss)(weights, x, y)
        for i in range(3):
            with tag(layer=str(i)):
                gradients[i] = lax.pmean(gradients[i], "data")
        return lax.pmean(value, "data"), descend(weights, gradients)

    return function, [[array(32, 32)] * 3, array(16, 32), array(16, 32)]


def scan_with_remat():
    @jax.checkpoint
    def layer(x, weights):
        with tag(part="up"):
            hidden = jax.nn.gelu(x @ weights[0])
        with tag(part="down"):
            return x + hidden @ weights[1], None

    def total(weights, x):
        with tag(stack="layers"):
            x, _ = lax.scan(layer, x, weights)
        with tag(part="loss"):
            return jnp.sum(x * x)

    return jax.value_and_grad(total), [(array(3, 16, 32), array(3, 32, 16)), array(8, 16)]


def attention():
    def attend(weights, x):
        with tag(part="project"):
            q, k, v = (jnp.einsum("btd,dhk->bthk", x, w) for w in weights)
        with tag(part="scores"):
            scores = jnp.einsum("bthk,bshk->bhts", q, k) / 3
        with tag(part="softmax"):
            chances = jax.nn.softmax(jnp.where(jnp.tri(8, dtype=bool), scores, -1e4))
        with tag(part="mix"):
            return jnp.einsum("bhts,bshk->bthk", chances, v).astype(jnp.float32).sum()

    weights = [array(16, 2, 4, dtype=jnp.bfloat16, split=P(None, "model"))] * 3
    return jax.value_and_grad(attend), [weights, array(4, 8, 16, dtype=jnp.bfloat16, split=P("data"))]


def convolutions():
    def network(kernels, x):
        with tag(layer="plain"):
            x = jax.nn.relu(lax.conv(x, kernels[0], (1, 1), "SAME"))
        with tag(layer="grouped"):
            x = lax.conv_general_dilated(x, kernels[1], (1, 1), "SAME", feature_group_count=4)
        with tag(layer="pool"):
            x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
        return jnp.sum(x * x)

    return jax.value_and_grad(network), [[array(4, 3, 3, 3), array(4, 1, 3, 3)], array(2, 3, 8, 8)]


def indexing():
    def function(table, ids):
        with tag(part="gather"):
            rows = table[ids]
        with tag(part="scatter"):
            table = table.at[ids].add(rows)
        with tag(part="sort"):
            order = jnp.argsort(rows, axis=1)
        with tag(part="top"):
            best, _ = lax.top_k(rows, 2)
        with tag(part="argmax"):
            return table, order, best, jnp.argmax(rows, axis=0)

    return function, [array(32, 8), array(6, dtype=jnp.int32)]


def control_flow():
    def function(x, flag):
        def heavy(x):
            with tag(branch="heavy"):
                return jnp.tanh(x @ x)

        with tag(scope="cond"):
            x = lax.cond(flag, heavy, jnp.cos, x)
        with tag(scope="once"):
            y = lax.fori_loop(0, 1, lambda _, y: jnp.sin(y), x)
        with tag(scope="loop"):
            return lax.fori_loop(0, 5, lambda _, z: z * jnp.exp(x) + 1, y)

    return function, [array(8, 8), array(dtype=bool)]


def special_functions():
    def function(x):
        with tag(part="erfc"):
            x = lax.erfc(x)
        with tag(part="erf"):
            x = lax.erf(x)
        with tag(part="sinh"):
            x = lax.sinh(x)
        with tag(part="square"):
            x = lax.square(x)
        with tag(part="tanh"):
            return lax.tanh(x)

    return function, [array(8)]


def experts():
    @functools.partial(
        jax.shard_map, mesh=mesh(), in_specs=(P("data"), P(), P("data")), out_specs=P("data"), check_vma=False
    )
    def layer(x, gate, w):
        with tag(part="route"):
            share = jax.nn.sigmoid(x @ gate)
        with tag(part="dispatch"):
            y = lax.all_to_all(x * share, "data", 0, 0, tiled=True)
        with tag(part="expert"):
            y = jnp.tanh(y @ w)
        with tag(part="ring"):
            y = y + lax.ppermute(y, "data", [(0, 1), (1, 0)])
        with tag(part="gather"):
            y = lax.all_gather(y, "data", tiled=True)
        with tag(part="scatter"):
            return lax.psum_scatter(y * y, "data", tiled=True)

    def total(x, gate, w):
        with tag(part="barrier"):
            x = lax.optimization_barrier(x)
        return layer(x, gate, w).sum()

    return jax.value_and_grad(total, (1, 2)), [array(8, 16), array(16, 16), array(32, 16)]


def decoding():
    def function(cache, w, a):
        def step(state):
            i, cache = state
            with tag(part="product"):
                row = lax.dynamic_slice_in_dim(cache, i, 1) @ w
            with tag(part="write"):
                cache = lax.dynamic_update_slice_in_dim(cache, row, i + 1, 0)
            return i + 1, cache

        _, cache = lax.while_loop(lambda state: state[0] < 7, step, (0, cache))
        with tag(part="solve"):
            return lax.linalg.triangular_solve(lax.linalg.cholesky(a), cache)

    return function, [array(8, 16), array(16, 16), array(16, 16)]
