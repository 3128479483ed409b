"""Seeded random JAX programs that are rich in work in place, and in identities that hide it.

They compute on integers, so that any difference between two compilations is a fault.
"""

import random

import jax
import jax.numpy as jnp
import numpy as np

SIZE = 6
# Each makes one matrix of two.
OPERATIONS = [
    lambda a, b: a * 1,
    lambda a, b: jnp.negative(-a),
    lambda a, b: a.T.T + 0,
    lambda a, b: a.reshape(-1).reshape(a.shape),
    lambda a, b: jnp.where(jnp.ones_like(a, bool), a, b),
    lambda a, b: a + b * 0,
    lambda a, b: a + 1,
    lambda a, b: a * 3 - b,
    lambda a, b: a @ b,
    lambda a, b: a.T,
    lambda a, b: a[::-1] ^ b,
    lambda a, b: jnp.roll(a, 1, 1),
    lambda a, b: a - b.sum(0),
    lambda a, b: jnp.full_like(a, 2) + 3,
    lambda a, b: jnp.sort(a),
    lambda a, b: a.at[1].set(b[2]),
    lambda a, b: (a * 1).at[b[0, 0] % SIZE].set(a[0] + 1),
    lambda a, b: jax.lax.dynamic_update_slice(a, b[:2, :3], (b[1, 1] % 3, a[0, 0] % 3)),
    lambda a, b: a.at[b[0] % SIZE].add(b),
    lambda a, b: jax.lax.optimization_barrier((a, b))[0],
]


def _loop(rng, count, depth):
    body, trips = _block(rng, count, depth), rng.randint(2, 3)
    return lambda *state: jax.lax.fori_loop(0, trips, lambda _, carried: body(*carried), state)


def _scan(rng, count, depth):
    body = _block(rng, count, depth)

    def step(carried, row):
        results = body(carried[0] + row, *carried[1:])
        return results, carried[-1][0] * 1

    def scan(*state):
        results, rows = jax.lax.scan(step, state, state[-1])
        return (rows, *results[1:])

    return scan


def _branch(rng, count, depth):
    branches = [_block(rng, count, depth) for _ in range(rng.randint(2, 3))]
    return lambda *state: jax.lax.switch(state[0][0, 1] % len(branches), branches, *state)


def _operation(rng):
    operation = rng.choice(OPERATIONS)
    return lambda a, b: (operation(a, b),)


def _block(rng, count, depth):
    """A function from `count` matrices to as many."""
    steps, size = [], count
    for _ in range(rng.randint(0, 3) if depth else rng.randint(4, 9)):
        if depth < 2 and rng.random() < 0.25:
            inputs = outputs = rng.randint(1, 3)
            function = rng.choice([_loop, _loop, _scan, _branch])(rng, inputs, depth + 1)
        else:
            inputs, outputs = 2, 1
            function = _operation(rng)
        steps.append((function, rng.choices(range(size), k=inputs)))
        size += outputs
    # Mostly late values, but also arguments in their own or in other places, and one value twice.
    results = [i if rng.random() < 0.15 else max(rng.choices(range(size), k=rng.randint(1, 4))) for i in range(count)]

    def block(*arguments):
        values = list(arguments)
        for function, operands in steps:
            values += function(*(values[i] for i in operands))
        return tuple(values[i] for i in results)

    return block


def random_program(seed):
    """Returns a function, its arguments, and the numbers of those to donate."""
    rng = random.Random(seed)
    count = rng.randint(2, 4)
    arguments = np.random.default_rng(seed).integers(-99, 99, (count, SIZE, SIZE), np.int32)
    return _block(rng, count, 0), list(arguments), [i for i in range(count) if rng.random() < 0.7]
