"""Cases in which random ops inside `jit_compile=True` must give the very numbers of TensorFlow's XLA."""

import importlib
from collections.abc import Callable
from typing import Any

from kernels_case import Case, F, V, bf16, f16, f32, f64, graph, i8, i16, i32, i64, u32, u64

SEED = V([7, -3], i32)
WIDE_SEED = V([2**40 + 7, -3], i64)
# The low word of the counter is about to overflow.
KEY, COUNTER = V([2**63 + 5], u64), V([2**64 - 3, 2**63 + 9], u64)
# Pairs of numbers lie along the first even dimension, or else the longest.
SHAPES: list[list[int]] = [[], [5], [3, 4], [3, 5, 1], [0, 3]]
ALGORITHMS = ("philox", "threefry", "auto_select")


def compiled(build: Callable[..., Any], *operands: Any, tol: float | None = None) -> Case:
    """An ordinary graph that calls a compiled function."""

    def call(tf: Any, *inputs: Any) -> Any:
        return tf.function(lambda *xs: build(tf, *xs), jit_compile=True, autograph=False)(*inputs)

    call.__name__ = build.__name__
    return graph(call, *operands, tol=tol)


def with_algorithm(alg: str) -> list[Case]:
    def uniform(tf: Any, seed: Any) -> Any:
        draw = tf.random.stateless_uniform
        return (
            [draw(shape, seed, alg=alg) for shape in SHAPES],
            [draw([3, 5], seed, dtype=dt, alg=alg) for dt in (f16, bf16, f64)],
            [draw([3, 4], seed, -5, 2**31 - 1, dt, alg=alg) for dt in (i32, i64)],
            [draw([3, 4], seed, None, None, dt, alg=alg) for dt in (i32, i64, u32, u64)],
            tf.random.split(seed, 3, alg=alg),
            tf.random.fold_in(seed, 4, alg=alg),
        )

    def normal(tf: Any, seed: Any) -> Any:
        return [
            [draw(shape, seed, alg=alg) for shape in SHAPES]
            + [draw([3, 4], seed, dtype=dt, alg=alg) for dt in (f16, bf16, f64)]
            for draw in (tf.random.stateless_normal, tf.random.stateless_truncated_normal)
        ]

    return [compiled(uniform, SEED, tol=0), compiled(uniform, WIDE_SEED, tol=0), compiled(normal, SEED)]


def first_version(tf: Any, seed: Any, logits: Any) -> Any:
    raw, given = tf.raw_ops, {"shape": [3, 4], "seed": seed}
    return (
        [
            draw(**given, dtype=dt)
            for draw in (raw.StatelessRandomUniform, raw.StatelessRandomNormal, raw.StatelessTruncatedNormal)
            for dt in (bf16, f32, f64)
        ],
        raw.StatelessRandomUniformInt(**given, minval=-4, maxval=1000),
        raw.StatelessRandomUniformFullInt(**given, dtype=i64),
        raw.StatelessRandomGetKeyCounterAlg(seed=seed),
        [tf.random.stateless_categorical(tf.cast(logits, dt), n, seed) for n in (1, 9) for dt in (bf16, f32)],
        tf.random.stateless_parameterized_truncated_normal([2, 5], seed, logits[0], 2.0, -1.0, [[1.0], [3.0]]),
    )


def stochastic_casts(tf: Any, x: Any, key: Any, counter: Any) -> Any:
    library = importlib.import_module("tensorflow.python.framework.op_def_library")
    return [
        library.apply_op("StochasticCastToInt", input=tf.cast(x, source), key=key, counter=counter, alg=alg, Tout=to)
        for source, to, alg in ((f32, i32, 1), (bf16, i8, 2), (f64, i16, 3))
    ]


def keras_dropout(tf: Any, x: Any) -> Any:
    return tf.keras.random.dropout(x, 0.3, seed=5), tf.keras.random.dropout(x, 0.5, noise_shape=[4, 1], seed=6)


def in_control_flow(tf: Any, seed: Any, x: Any) -> Any:
    """What a compiled function calls is compiled too, and what follows it is not."""
    inner = tf.function(lambda y, s: tf.nn.experimental.stateless_dropout(y, 0.4, s), autograph=False)

    def steps(y: Any) -> Any:
        return tf.while_loop(lambda i, _: i < 3, lambda i, z: (i + 1, z + inner(z, seed + i)), (0, y))[1]

    return inner(x, seed), tf.function(steps, jit_compile=True, autograph=False)(x), inner(x, seed + 1)


def generator(alg: int, is_compiled: bool) -> Case:
    """Each op starts from the state that the one before it has left."""

    def draws(tf: Any, handle: Any) -> Any:
        raw, state = tf.raw_ops, {"resource": handle, "algorithm": tf.constant(alg, i64)}
        return [
            *(raw.StatefulUniform(**state, shape=[3, 3], dtype=dt) for dt in (bf16, f32, f64)),
            raw.StatefulStandardNormalV2(**state, shape=[3, 3]),
            raw.StatefulTruncatedNormal(**state, shape=[5]),
            raw.StatefulUniformFullInt(**state, shape=[3], dtype=u64),
            raw.StatefulUniformInt(**state, shape=[3], minval=-7, maxval=90),
            raw.RngReadAndSkip(resource=handle, alg=alg, delta=tf.constant(5, u64)),
            [raw.RngSkip(**state, delta=3), raw.ReadVariableOp(resource=handle, dtype=i64)][1],
        ]

    def generate(tf: Any, start: Any) -> Any:
        handle = tf.raw_ops.VarHandleOp(dtype=i64, shape=start.shape, shared_name="state")
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=handle, value=start)]):
            return tf.function(lambda: draws(tf, handle), jit_compile=is_compiled, autograph=False)()

    return graph(generate, V([-300, 11] if alg == 2 else [-300, 9, 11], i64))


def device_index(tf: Any) -> Any:
    def index() -> Any:
        return [tf.raw_ops.DeviceIndex(device_names=names) for names in (["GPU", "CPU"], ["TPU"])]

    return index(), tf.function(index, jit_compile=True, autograph=False)()


def cases() -> list[Case]:
    return [
        *(case for alg in ALGORITHMS for case in with_algorithm(alg)),
        compiled(first_version, SEED, F(2, 5)),
        compiled(stochastic_casts, F(5, 6, lo=-9, hi=9), KEY, COUNTER),
        compiled(keras_dropout, F(4, 5)),
        graph(in_control_flow, SEED, F(4, 5)),
        *(generator(alg, is_compiled=True) for alg in (1, 2, 3)),
        generator(1, is_compiled=False),
        graph(device_index),
    ]
