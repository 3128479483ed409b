"""Cases for the gradients of TF1 control flow, which share their branches with the forward pass."""

import functools
from collections.abc import Callable
from typing import Any

from kernels_case import Case, F, V, graph

STEPS = 3


def with_gradients(forward: Callable[..., Any], order: int) -> Callable[..., Any]:
    """`forward` in Switch and Merge nodes, and its derivatives up to that order."""

    @functools.wraps(forward)
    def build(tf: Any, x: Any, p: Any, q: Any) -> Any:
        tf.compat.v1.disable_control_flow_v2()
        try:
            results = [forward(tf, x, p, q)]
            for _ in range(order):
                results += map(tf.convert_to_tensor, tf.gradients(results[-1] * results[-1], x))
            return results
        finally:
            tf.compat.v1.enable_control_flow_v2()

    return build


def plain(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return tf.cond(p, lambda: tf.tanh(tf.sin(x)), lambda: tf.exp(x) * x)


def nested(tf: Any, x: Any, p: Any, q: Any) -> Any:
    def inner() -> Any:
        y = tf.exp(x)
        return tf.sin(tf.cond(tf.logical_not(q), lambda: tf.tanh(y * x), lambda: tf.sigmoid(y)))

    return tf.cond(p, inner, lambda: plain(tf, x * x, q, p))


def shared_predicate(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return plain(tf, plain(tf, tf.tanh(plain(tf, x, p, q)), q, p) * 0.1, p, q)


def nested_on_one_predicate(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return tf.cond(p, lambda: tf.cos(plain(tf, x, p, q)), lambda: tf.sin(plain(tf, x, p, q)))


def two_results(tf: Any, x: Any, p: Any, q: Any) -> Any:
    a, b = tf.cond(p, lambda: (tf.exp(x), tf.sin(x)), lambda: (x, tf.tanh(x)))
    return plain(tf, a * 0.1, q, p) * b


def computed_shape(tf: Any, x: Any, p: Any, q: Any) -> Any:
    def folded() -> Any:
        column = tf.reshape(tf.exp(x), tf.concat([tf.raw_ops.Shape(input=x), [1]], 0))
        return tf.reduce_mean(tf.tanh(column * x), tf.raw_ops.Rank(input=column) - 1)

    return tf.cond(p, folded, lambda: x)


def gathers(tf: Any, x: Any, p: Any, q: Any) -> Any:
    """The gradient is sparse, and has another number of rows in each branch."""

    def inner() -> Any:
        return tf.cond(q, lambda: tf.nn.embedding_lookup(x, [2, 0]), lambda: tf.sin(x[1:]))

    twice = tf.cond(q, lambda: tf.gather(x, [0, 0, 1]) ** 2, lambda: x * x)
    return tf.cond(p, inner, lambda: tf.gather(x, [1, 1, 0, 1, 2])[:2]) * tf.reduce_sum(twice)


def gather_of_open_shape(tf: Any, x: Any, p: Any, q: Any) -> Any:
    rows = tf.compat.v1.placeholder_with_default(tf.sin(x), [None])
    return tf.cond(p, lambda: tf.gather(rows, [2, 2]), lambda: rows[:2])


def embedding_step(tf: Any, x: Any, p: Any, q: Any) -> Any:
    table = tf.compat.v1.Variable(x, use_resource=True)
    with tf.control_dependencies([table.initializer]):
        loss = tf.cond(tf.identity(p), lambda: tf.nn.embedding_lookup(table, [2, 2]) ** 2, lambda: x[:2])
        step = tf.compat.v1.train.GradientDescentOptimizer(0.1).minimize(loss, var_list=[table])
    with tf.control_dependencies([step]):
        return table.read_value()


def constant_predicate(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return tf.cond(p, lambda: tf.sin(plain(tf, x, tf.constant(True), q)), lambda: x * x)


def gradient_in_a_loop(tf: Any, x: Any, p: Any, q: Any) -> Any:
    def step(i: Any, v: Any) -> Any:
        return i + 1, v - 0.01 * tf.gradients(tf.square(nested(tf, v, tf.logical_or(p, i > 1), q)), v)[0]

    return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]


def bounded_loop(tf: Any, x: Any, step: Callable[[Any, Any], Any]) -> Any:
    return tf.while_loop(lambda i, _: i < STEPS, lambda i, v: (i + 1, step(i, v)), (0, x))[1]


def cond_in_a_loop(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return bounded_loop(tf, x, lambda i, v: plain(tf, v * 0.3, tf.logical_or(p, i > 1), q))


def nested_conds_in_a_loop(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return bounded_loop(tf, x, lambda i, v: nested(tf, v * 0.3, tf.logical_or(p, i > 1), tf.logical_and(q, i < 1)))


def constant_predicate_in_a_loop(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return bounded_loop(tf, x, lambda _, v: nested(tf, v * 0.3, p, tf.constant(True)))


def loop_in_a_cond(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return tf.cond(p, lambda: bounded_loop(tf, x, lambda _, v: tf.sin(v)), lambda: x * x)


def loop_in_a_loop(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return bounded_loop(tf, x, lambda _, v: bounded_loop(tf, v, lambda _, w: tf.sin(w) * x) + v)


def scan_and_map(tf: Any, x: Any, p: Any, q: Any) -> Any:
    return tf.map_fn(lambda e: e * x, tf.scan(lambda total, e: tf.tanh(total * e), x))


def growing_array(tf: Any, x: Any, p: Any, q: Any) -> Any:
    def step(i: Any, array: Any) -> Any:
        return i + 1, array.write(i, tf.sin(x * x[i]))

    empty = tf.TensorArray(x.dtype, size=0, dynamic_size=True)
    return tf.while_loop(lambda i, _: (i < 2) | p, step, (0, empty), maximum_iterations=STEPS)[1].stack()


def cases() -> list[Case]:
    orders = {
        **dict.fromkeys((plain, nested, shared_predicate, nested_on_one_predicate, two_results), 2),
        **dict.fromkeys((computed_shape, constant_predicate, loop_in_a_cond), 1),
        **dict.fromkeys((cond_in_a_loop, nested_conds_in_a_loop, constant_predicate_in_a_loop), 1),
        **dict.fromkeys((loop_in_a_loop, scan_and_map, growing_array), 1),
        **dict.fromkeys((gathers, gather_of_open_shape), 1),
        **dict.fromkeys((gradient_in_a_loop, embedding_step), 0),
    }
    return [
        graph(with_gradients(forward, order), F(3, lo=-1, hi=1), V(p, "bool"), V(q, "bool"))
        for forward, order in orders.items()
        for p, q in ((True, False), (False, True), (True, True))
    ]
