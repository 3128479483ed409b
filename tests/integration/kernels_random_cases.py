"""Cases in which random ops must give TensorFlow's very numbers: stateless ones, and the first run of seeded ones."""

from typing import Any

from kernels_case import INF, NAN, Case, F, N, V, bf16, f16, f32, f64, graph, i32, i64, op, u64

SEED = V([7, -3], i32)
# The low word of the counter is about to overflow.
STATE = (V([2**63 + 5], u64), V([2**64 - 300, 9], u64), 1)
SEEDS = {"seed": -11, "seed2": 2**40 + 3}
FLOATS = (f16, bf16, f32, f64)


def stateless() -> list[Case]:
    return [
        *(op("StatelessTruncatedNormal", [7, 143], SEED, dtype=dt) for dt in FLOATS),
        *(op("StatelessTruncatedNormalV2", [13], *STATE, dtype=dt) for dt in FLOATS),
        op("StatelessTruncatedNormal", [0], SEED),
        *(op("StatelessRandomNormalV2", [5], *STATE, dtype=dt) for dt in FLOATS),
        op("StatelessRandomUniformInt", [9], SEED, V(-(2**31), i32), V(2**31 - 1, i32)),
        op("StatelessRandomUniformInt", [9], SEED, V(-(2**63), i64), V(2**63 - 1, i64)),
        op("StatelessMultinomial", V([[-INF, -INF], [INF, 0], [0, NAN]]), 5, SEED),
        *(op("StatelessMultinomial", F(3, 6, dt=dt), 5, SEED) for dt in (f16, f64)),
        *(op("StatelessShuffle", N(*shape), *STATE) for shape in ((), (1,), (2,), (37,), (9, 2), (3, 0))),
    ]


def seeded() -> list[Case]:
    def draws(tf: Any, logits: Any) -> list[Any]:
        return [
            tf.random.uniform([3], seed=1),
            tf.random.uniform([3], 0, 99, i32, seed=1),
            tf.random.normal([3], seed=2),
            tf.random.truncated_normal([5], seed=3),
            tf.random.categorical(logits, 5, seed=4),
            tf.random.shuffle(tf.range(7), seed=5),
        ]

    def equal_seeds(tf: Any, logits: Any) -> Any:
        unseeded = tf.random.uniform([3]) < 1
        with tf.control_dependencies([unseeded]):
            return draws(tf, logits), draws(tf, logits)

    def seeded_loop(tf: Any, logits: Any, n: Any) -> Any:
        def step(i: Any, last: Any) -> Any:
            return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: draws(tf, logits), lambda: last)

        return tf.while_loop(lambda i, _: i < n, step, (0, draws(tf, logits)), parallel_iterations=1)

    def seeded_condition(tf: Any, n: Any) -> Any:
        def goes_on(_: Any) -> Any:
            return tf.random.uniform([], seed=1) < 0.8

        def step(i: Any, counts: Any) -> Any:
            count = tf.while_loop(goes_on, lambda k: [k + 1], [i * 0], parallel_iterations=1)[0]
            return i + 1, counts + count * tf.one_hot(i, 6, dtype=i32)

        return tf.while_loop(lambda i, _: i < n, step, (0, tf.zeros([6], i32)), parallel_iterations=1)

    def nested_in_a_condition(tf: Any, n: Any) -> Any:
        """Two loops run equally long, and end since their conditions get new numbers."""

        def count() -> Any:
            def goes_on(k: Any) -> Any:
                def add(i: Any, total: Any) -> Any:
                    return i + 1, total + tf.random.uniform([], seed=1)

                total = tf.while_loop(lambda i, _: i < n, add, (0, 0.0), parallel_iterations=1)[1]
                return tf.logical_and(total < 1.8, k < 5000)

            return tf.while_loop(goes_on, lambda k: [k + 1], [0], parallel_iterations=1)[0]

        first, second = count(), count()
        return tf.equal(first, second), first > 0, first < 5000

    def seeded_in_both_parts(tf: Any, x: Any) -> Any:
        """The body of a TF1 loop uses the number that its condition has drawn."""
        drawn = []

        def goes_on(_: Any) -> Any:
            drawn.append(tf.random.uniform([], seed=1))
            return drawn[0] < 0.8

        tf.compat.v1.disable_control_flow_v2()
        try:
            return tf.while_loop(goes_on, lambda y: [y + drawn[0]], [x], parallel_iterations=1)
        finally:
            tf.compat.v1.enable_control_flow_v2()

    def seeded_dropout(tf: Any, x: Any) -> Any:
        tf.compat.v1.set_random_seed(3)
        return tf.nn.dropout(x, 0.5), tf.nn.dropout(x, 0.5)

    return [
        *(op(t, [2, 5], dtype=dt, **SEEDS) for t in ("RandomStandardNormal", "TruncatedNormal") for dt in FLOATS),
        *(op("RandomUniform", [2, 5], dtype=dt, tol=0, **SEEDS) for dt in FLOATS),
        op("RandomUniform", [3], dtype=f32, tol=0, seed2=1),
        *(op("RandomUniformInt", [7], V(-5, dt), V(1000, dt), **SEEDS) for dt in (i32, i64)),
        op("Multinomial", F(2, 5), 7, **SEEDS),
        op("RandomShuffle", F(11, 2), **SEEDS),
        graph(equal_seeds, F(2, 4)),
        graph(seeded_loop, F(2, 4), V(5, i32)),
        graph(seeded_condition, V(6, i32)),
        graph(nested_in_a_condition, V(2, i32)),
        graph(seeded_in_both_parts, F(3)),
        graph(seeded_dropout, F(4, 5)),
    ]


def cases() -> list[Case]:
    return stateless() + seeded()
