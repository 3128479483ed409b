"""Programs with loops, branches and lists, as users write them. loops_test.py runs them.

Each takes `x`, an f32[4,3], and `n`, an s32[] from 0 to 4. AutoGraph converts their Python control flow.
"""

import importlib
from collections.abc import Callable
from typing import Any

keras: Any = importlib.import_module("keras")
np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")

Program = Callable[[Any, Any], Any]

# Those whose gradient is compared too, and the others.
DIFFERENTIATED: list[Program] = []
FORWARD: list[Program] = []

END = 0
VOCABULARY = 7


def differentiated(program: Program) -> Program:
    DIFFERENTIATED.append(program)
    return program


def forward(program: Program) -> Program:
    FORWARD.append(program)
    return program


def weights(*shape: int) -> Any:
    return tf.constant(np.random.default_rng(shape).uniform(-1, 1, shape), tf.float32)


def repeat(count: Any, step: Any, state: Any, **options: Any) -> Any:
    return tf.while_loop(lambda i, _: i < count, lambda i, s: (i + 1, step(i, s)), (0, state), **options)[1]


def growing(dtype: Any = tf.float32, **options: Any) -> Any:
    return tf.TensorArray(dtype, size=0, dynamic_size=True, **options)


# --- Loops, and what nests in them.


@differentiated
def counted(x: Any, n: Any) -> Any:
    return repeat(3, lambda i, v: tf.sin(v @ weights(3, 3)) * tf.cast(i + 1, tf.float32), x)


@differentiated
def fed_count(x: Any, n: Any) -> Any:
    return repeat(n, lambda _, v: tf.tanh(v) * x, x, maximum_iterations=6)


@differentiated
def fed_count_with_a_limit(x: Any, n: Any) -> Any:
    for i in tf.range(tf.minimum(n, 4)):
        x = tf.sin(x) + x[i]
    return x


@differentiated
def counting_down(x: Any, n: Any) -> Any:
    y = x[0]
    for i in tf.range(3, -1, -2):
        y = tf.tanh(y * x[i])
    k = tf.constant(3)
    while k >= n and k > 0:
        y, k = tf.cos(y) * x[k], k - 1
    return y


@differentiated
def until_converged(x: Any, n: Any) -> Any:
    for _ in tf.range(20):
        x = 0.7 * tf.sin(x)
        if tf.reduce_max(tf.abs(x)) < 0.05 * tf.cast(n, tf.float32):
            break
    return x


@differentiated
def open_shapes(x: Any, n: Any) -> Any:
    """The gradient saves the shapes of what it broadcasts and reshapes."""

    def step(i: Any, v: Any) -> Any:
        v = tf.reshape(tf.tanh(v + tf.reduce_mean(v, 0) * x[0]), [-1, 2])
        return i + 1, tf.reshape(tf.concat([v[1:], v[:1]], 0), [-1, 3])

    shapes = (tf.TensorShape([]), tf.TensorShape([None, None]))
    return tf.while_loop(lambda i, _: i < n, step, (0, x), shapes, maximum_iterations=4)[1]


@differentiated
def mapped(x: Any, n: Any) -> Any:
    return tf.map_fn(lambda row: tf.sin(row) * tf.reduce_sum(row * x[0]), x)


@differentiated
def mapped_twice(x: Any, n: Any) -> Any:
    return tf.map_fn(lambda row: tf.map_fn(lambda e: tf.sin(e) * row, row), x)


@differentiated
def scanned(x: Any, n: Any) -> Any:
    pair = tf.scan(lambda s, row: (tf.tanh(s[0] * row + s[1]), s[0]), x, (x[0], x[1]), reverse=True)
    return pair, tf.scan(lambda s, row: s * row, x)


@differentiated
def folded(x: Any, n: Any) -> Any:
    return tf.foldl(lambda s, row: tf.sin(s) * row, x), tf.foldr(lambda s, row: tf.tanh(s + row), x, x[0])


@differentiated
def scan_in_map(x: Any, n: Any) -> Any:
    return tf.map_fn(lambda row: tf.scan(lambda s, e: tf.tanh(s * e + 1), row), x)


@differentiated
def while_in_while(x: Any, n: Any) -> Any:
    return repeat(3, lambda i, v: repeat(i + 1, lambda j, w: tf.sin(w) * x[j], v) + v, x)


@differentiated
def three_loops_deep(x: Any, n: Any) -> Any:
    def middle(_: Any, v: Any) -> Any:
        return tf.cos(repeat(n, lambda _, w: tf.tanh(w * x), v, maximum_iterations=3))

    return repeat(2, lambda _, v: repeat(2, middle, v, maximum_iterations=2) * v, x, maximum_iterations=2)


@differentiated
def cond_in_while(x: Any, n: Any) -> Any:
    def step(i: Any, v: Any) -> Any:
        return tf.cond(i < n, lambda: tf.sin(v @ weights(3, 5)) @ weights(5, 3), lambda: tf.exp(-v * v) * x[i])

    return repeat(4, step, x, maximum_iterations=4)


@differentiated
def constant_cond_in_while(x: Any, n: Any) -> Any:
    training = tf.constant(2) > 1
    return repeat(2, lambda _, v: tf.cond(training, lambda: tf.sin(v * v), lambda: tf.exp(v[0] * 2) * v), x)


@differentiated
def while_in_cond(x: Any, n: Any) -> Any:
    return tf.cond(
        n > 1,
        lambda: repeat(n, lambda _, v: tf.sin(v) * x, x, maximum_iterations=4),
        lambda: tf.map_fn(lambda row: tf.tanh(row * row), x),
    )


@differentiated
def cond_in_cond(x: Any, n: Any) -> Any:
    def inner(v: Any) -> Any:
        return tf.cond(n > 2, lambda: tf.sin(v * v), lambda: tf.exp(v[0] * 2) * v)

    return tf.cond(n > 1, lambda: tf.tanh(inner(x)), lambda: inner(tf.cos(x)) * x)


@differentiated
def branches_of_open_shapes(x: Any, n: Any) -> Any:
    """Both branches save values of one type and rank, whose sizes the graph does not tell."""
    rows = tf.raw_ops.PlaceholderWithDefault(input=x, shape=[None, None])

    def step(i: Any, v: Any) -> Any:
        return tf.cond(
            i < n,
            lambda: tf.reduce_sum(tf.sin(rows[:2] * v), 0),
            lambda: tf.reduce_sum(tf.cos(rows[1:] * v), 0),
        )

    return repeat(3, lambda i, v: tf.reshape(step(i, v), [3]), x[0])


@differentiated
def switch_in_while(x: Any, n: Any) -> Any:
    def step(i: Any, v: Any) -> Any:
        branches = [lambda: tf.sin(v * x), lambda: repeat(2, lambda _, w: tf.tanh(w) * v, v), lambda: v]
        return tf.switch_case((i + n) % 3, branches)

    return repeat(3, step, x)


@differentiated
def cond_in_map(x: Any, n: Any) -> Any:
    return tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: tf.exp(row * row), lambda: -row), x)


@differentiated
def list_through_branches(x: Any, n: Any) -> Any:
    rows, array = tf.TensorArray(tf.float32, 4).unstack(x), tf.TensorArray(tf.float32, 4, element_shape=[3])
    for i in tf.range(4):
        if i < n:
            array = array.write(i, tf.sin(rows.read(i)) * rows.read(0))
    return array.stack()


@differentiated
def list_through_two_loops(x: Any, n: Any) -> Any:
    array = tf.TensorArray(tf.float32, 12)
    for i in tf.range(4):
        for j in tf.range(3):
            array = array.write(3 * i + j, tf.sin(x[i, j]) * x[0, j])
    return array.stack()


@differentiated
def gather_in_while(x: Any, n: Any) -> Any:
    """The gradient gathers up rows and indices as it goes."""
    return repeat(n, lambda i, v: tf.sin(v + tf.gather(x, [i, 0])), x[:2], maximum_iterations=4)


@differentiated
def gather_in_cond(x: Any, n: Any) -> Any:
    return tf.cond(n > 1, lambda: tf.sin(tf.gather(x, [1, 1, 2]))[:2], lambda: tf.gather(x, [3, 0]) ** 2)


@differentiated
def second_order(x: Any, n: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = repeat(n, lambda _, v: tf.sin(v) * x, x, maximum_iterations=3)
    return tape.gradient(y, x)


@differentiated
def second_order_of_branches(x: Any, n: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = repeat(2, lambda i, v: tf.cond(i < n, lambda: tf.sin(v * x), lambda: tf.exp(-v[0] * v)), x)
    return tape.gradient(y, x)


@differentiated
def list_ops(x: Any, n: Any) -> Any:
    array = tf.TensorArray(tf.float32, 4).scatter([3, 1, 0, 2], x)
    halves = tf.TensorArray(tf.float32, 2).split(x, [2, 2])
    longer = growing().unstack(x).write(5, x[0] * x[1])
    return array.gather([n % 4, 1]), array.read(n % 4), halves.concat() * x, halves.read(1), longer.stack()


def pass_optional(x: Any, n: Any, **options: Any) -> Any:
    """From one conditional to another, whose predicate is the opposite."""
    wrap = tf.experimental.Optional.from_value
    optional = tf.cond(n > 1, lambda: wrap(x * x), lambda: wrap(-x))
    return tf.cond(n < 2, lambda: optional.get_value() * 2, lambda: optional.get_value() * 3, **options)


@differentiated
def optional_between_conds(x: Any, n: Any) -> Any:
    return pass_optional(x, n)


@forward
def named_like_gradients(x: Any, n: Any) -> Any:
    with tf.name_scope("clip_grad"):
        longer = growing(element_shape=[3]).write(0, x[0]).scatter([n % 2], x[1:2]).stack()
    return longer, pass_optional(x, n, name="clip_grad_1")


@differentiated
def list_read_at_fed_indices(x: Any, n: Any) -> Any:
    return tf.TensorArray(tf.float32, 4).unstack(x).gather([n, 1])


# --- Sizes that values decide.


@differentiated
def largest_of_a_prefix(x: Any, n: Any) -> Any:
    return tf.math.top_k(x[:, : n + 2], 2).values


@differentiated
def growing_array(x: Any, n: Any) -> Any:
    return repeat(n, lambda i, a: a.write(i, tf.sin(x[i])), growing(element_shape=[3]), maximum_iterations=4).stack()


@differentiated
def growing_array_of_a_range(x: Any, n: Any) -> Any:
    array, state = growing(), x[0]
    for i in tf.range(4):
        state = tf.tanh(state * x[i])
        array = array.write(i, state)
    return array.stack() @ weights(3, 2)


@differentiated
def filtered(x: Any, n: Any) -> Any:
    kept = growing(element_shape=[3])
    for row in x:
        if row[0] < 0.5 * tf.cast(n - 1, tf.float32):
            kept = kept.write(kept.size(), row * row)
    return kept.stack(), tf.reduce_sum(kept.stack(), 0)


@forward
def filtered_with_a_count(x: Any, n: Any) -> Any:
    kept, count = growing(tf.int32, element_shape=[]), 0
    for i in tf.range(4):
        for j in tf.range(3):
            if x[i, j] < 0.4 * tf.cast(n - 2, tf.float32):
                kept, count = kept.write(count, 3 * i + j), count + 1
    return kept.stack(), kept.size(), kept.gather(tf.range(count // 2))


@differentiated
def concatenated(x: Any, n: Any) -> Any:
    array = growing(element_shape=[2, 3]).write(0, x[2:])
    return repeat(n, lambda i, a: a.write(i + 1, x[:2] * x[i]), array, maximum_iterations=4).concat()


@differentiated
def elements_of_several_sizes(x: Any, n: Any) -> Any:
    array = tf.TensorArray(tf.float32, 3, infer_shape=False, element_shape=[None, 3])
    array = array.write(0, x[:1]).write(1, tf.sin(x[:n])).write(2, x * x)
    return array.concat(), array.read(1)


@differentiated
def map_over_a_prefix(x: Any, n: Any) -> Any:
    return tf.map_fn(lambda row: tf.sin(row) * x[0], x[: n + 1])


@differentiated
def branches_of_two_sizes(x: Any, n: Any) -> Any:
    y = tf.cond(n > 1, lambda: tf.sin(x[:3]), lambda: x[:1] * 2)
    z = tf.switch_case(n, [lambda: x[0, :2], lambda: x[1], lambda: tf.boolean_mask(x[:, 0], x[:, 1] > 0)])
    return y, tf.reduce_mean(y, 0), z


@forward
def shrinking(x: Any, n: Any) -> Any:
    def step(i: Any, v: Any) -> Any:
        return i + 1, tf.boolean_mask(v, v > tf.reduce_min(v)) * 2

    shapes = (tf.TensorShape([]), tf.TensorShape([None]))
    return tf.while_loop(lambda i, _: i < n, step, (0, tf.reshape(x, [-1])), shapes)[1]


@differentiated
def growing_by_concat(x: Any, n: Any) -> Any:
    def step(i: Any, rows: Any) -> Any:
        return i + 1, tf.concat([rows, tf.sin(tf.reduce_sum(rows, 0, keepdims=True)) * x[i]], 0)

    shapes = (tf.TensorShape([]), tf.TensorShape([None, 3]))
    return tf.while_loop(lambda i, _: i < n, step, (0, x[:1]), shapes, maximum_iterations=4)[1]


@forward
def doubling_and_sliding(x: Any, n: Any) -> Any:
    def step(i: Any, twice: Any, window: Any) -> Any:
        return i + 1, tf.concat([twice, -twice], 0), tf.concat([window, x[i]], 0)[-5:]

    shapes = (tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([None]))
    return tf.while_loop(lambda i, *_: i < n, step, (0, x[0], x[0, :0]), shapes, maximum_iterations=4)[1:]


def grow(count: Any, step: Any, start: Any, **options: Any) -> Any:
    """Repeats a step that changes the first size."""
    shapes = (tf.TensorShape([]), tf.TensorShape([None, *start.shape[1:]]))
    return repeat(count, step, start, shape_invariants=shapes, **options)


@forward
def appending_in_branches(x: Any, n: Any) -> Any:
    def row(i: Any, v: Any) -> Any:
        return grow(3, lambda j, w: tf.cond(j < n, lambda: tf.concat([w, [x[i, j]]], 0), lambda: w), v)

    def double_or_append(i: Any, v: Any) -> Any:
        return tf.cond(i < n, lambda: tf.tile(v, [2]), lambda: tf.concat([v, [1.0]], 0))

    return grow(4, row, x[0, :0]), grow(3, double_or_append, x[0])


@forward
def growing_in_a_burst(x: Any, n: Any) -> Any:
    """Small sizes and large ones grow by 1, and those between faster."""

    def step(_: Any, v: Any) -> Any:
        return tf.cond(
            tf.size(v) < 17 + n,
            lambda: tf.concat([v, v[9:], v[9:], v[9:], [1.0]], 0)[:25],
            lambda: tf.concat([v, [2.0]], 0),
        )

    return grow(30, step, x[0, :1])


@forward
def growing_selections(x: Any, n: Any) -> Any:
    def large(i: Any, v: Any) -> Any:
        v = tf.concat([v, x[i]], 0)
        return tf.boolean_mask(v, v > tf.cast(-n, tf.float32))

    def distinct(i: Any, v: Any) -> Any:
        return tf.unique(tf.concat([v, x[i % 4] * tf.cast(n, tf.float32)], 0))[0]

    def apart(i: Any, v: Any) -> Any:
        v = tf.concat([v, [x[i]]], 0)
        return tf.gather(v, tf.image.non_max_suppression(tf.concat([v[:, :2], v[:, :2] + 1], 1), v[:, 2], 100))

    return grow(4, large, x[0, :0]), grow(6, distinct, x[0, :0]), grow(4, apart, x[:0])


@differentiated
def reading_what_starts_empty(x: Any, n: Any) -> Any:
    def step(i: Any, v: Any) -> Any:
        return tf.concat([v, [tf.cond(i > 1, lambda: v[-2] * v[i - 1], lambda: x[i])]], 0)

    return grow(n, step, x[:0], maximum_iterations=4)


@forward
def cut_off_as_advised(x: Any, n: Any) -> Any:
    def double(v: Any, **options: Any) -> Any:
        shapes = (tf.TensorShape([]), tf.TensorShape([None]))
        return repeat(n + 3, lambda _, w: tf.concat([w, -w], 0)[:100], v, shape_invariants=shapes, **options)

    return double(x[0]), double(x[1], maximum_iterations=20), double(x[2], maximum_iterations=50)


@differentiated
def bounded_as_advised(x: Any, n: Any) -> Any:
    rows, i = growing(element_shape=[3]), 0
    while i < n:
        tf.autograph.experimental.set_loop_options(maximum_iterations=4)
        rows, i = rows.write(i, tf.sin(x[i] * x[0])), i + 1
    return rows.stack()


@differentiated
def prefixes_in_a_loop(x: Any, n: Any) -> Any:
    """Sizes inside the body follow the counter."""

    def total(i: Any) -> Any:
        return tf.reduce_sum(tf.sin(x[: i + 1]) * tf.ones([i + 1, 1]), 0)

    return tf.map_fn(total, tf.range(4), fn_output_signature=tf.float32)


@differentiated
def scan_over_a_selection(x: Any, n: Any) -> Any:
    """Both the number of steps and the size of the state are dynamic."""
    return tf.scan(lambda s, row: tf.tanh(s * row + 1), x[: n + 1, : n // 2 + 1])


@forward
def fibonacci(x: Any, n: Any) -> Any:
    numbers = growing(tf.int32, clear_after_read=False).unstack([0, 1])
    for i in tf.range(2, 2 + tf.minimum(2 * n, 8)):
        numbers = numbers.write(i, numbers.read(i - 1) + numbers.read(i - 2))
    return numbers.stack()


# --- Generation until an end token.


def next_token(x: Any, n: Any, step: Any, context: Any) -> Any:
    """The end token after `2 * n` steps, and others before."""
    logits = tf.tanh(context @ weights(3, 3) + x[step % 4]) @ weights(3, VOCABULARY - 1)
    return tf.where(step >= 2 * n, END, tf.argmax(logits, -1, tf.int32) + 1)


def embed(tokens: Any) -> Any:
    return tf.gather(weights(VOCABULARY, 3), tokens)


@forward
def generate_into_an_array(x: Any, n: Any) -> Any:
    def step(i: Any, token: Any, tokens: Any) -> Any:
        token = next_token(x, n, i, embed([token]))[0]
        return i + 1, token, tokens.write(i, token)

    state = (0, tf.constant(1), growing(tf.int32))
    return tf.while_loop(lambda _, token, __: token != END, step, state, maximum_iterations=7)[2].stack()


@forward
def generate_with_a_break(x: Any, n: Any) -> Any:
    """As in TensorFlow's tutorial on the Transformer: all tokens so far are stacked at each step."""
    tokens = growing(tf.int32).write(0, [1])
    for i in tf.range(7):
        so_far = tf.transpose(tokens.stack())
        token = next_token(x, n, i, tf.reduce_mean(embed(so_far), 1))
        tokens = tokens.write(i + 1, token)
        if token[0] == END:
            break
    return tf.transpose(tokens.stack())


@forward
def generate_with_breaks_in_a_while(x: Any, n: Any) -> Any:
    """The last iteration skips the counter's step."""
    tokens, token, i = growing(tf.int32), tf.constant([1]), tf.constant(0)
    while i < 9:
        token = next_token(x, n, i, embed(token))
        if token[0] == END:
            break
        tokens = tokens.write(i, token[0])
        if tf.reduce_sum(tokens.stack()) > 40:
            break
        i += 1
    return tokens.stack(), i


@forward
def generate_by_concat(x: Any, n: Any) -> Any:
    def step(i: Any, tokens: Any) -> Any:
        token = next_token(x, n, i, tf.reduce_mean(embed(tokens), 1))
        return i + 1, tf.concat([tokens, token[:, None]], 1)

    shapes = (tf.TensorShape([]), tf.TensorShape([2, None]))
    state = (0, tf.constant([[1, 2], [3, 4]]))
    return tf.while_loop(lambda _, t: tf.reduce_any(t[:, -1] != END), step, state, shapes, maximum_iterations=7)[1]


@forward
def generate_up_to_a_length(x: Any, n: Any) -> Any:
    tokens = tf.constant([3])
    while tf.shape(tokens)[0] < 8 and tokens[-1] != END:
        tf.autograph.experimental.set_loop_options(shape_invariants=[(tokens, tf.TensorShape([None]))])
        tokens = tf.concat([tokens, next_token(x, n, tf.size(tokens), embed(tokens[-1:]))], 0)
    return tokens


@forward
def generate_with_a_cache(x: Any, n: Any) -> Any:
    """Attention over keys that start out empty."""

    def step(i: Any, token: Any, keys: Any, tokens: Any) -> Any:
        query = embed(token)
        keys = tf.concat([keys, query @ weights(3, 3)], 0)
        token = next_token(x, n, i, tf.nn.softmax(tf.matmul(query, keys, transpose_b=True)) @ keys)
        return i + 1, token, keys, tokens.write(tokens.size(), token[0])

    shapes = (tf.TensorShape([]), tf.TensorShape([1]), tf.TensorShape([None, 3]), tf.TensorShape(None))
    state = (0, tf.constant([2]), tf.zeros([0, 3]), growing(tf.int32))
    _, _, keys, tokens = tf.while_loop(lambda i, token, *_: (i < 7) & (token[0] != END), step, state, shapes)
    return keys, tokens.stack()


def recurrent_models() -> dict[str, Any]:
    """They take tokens, of which 0 is padding."""
    layers = keras.layers
    stacks = {
        "simple_rnn": (False, lambda: [layers.SimpleRNN(4)]),
        "masked_gru": (True, lambda: [layers.GRU(4, return_sequences=True)]),
        "stacked_lstm": (False, lambda: [layers.LSTM(4, return_sequences=True), layers.LSTM(2, go_backwards=True)]),
        "masked_bidirectional": (True, lambda: [layers.Bidirectional(layers.LSTM(3, return_sequences=True))]),
        "masked_cells": (True, lambda: [layers.RNN([layers.GRUCell(3), layers.SimpleRNNCell(2)])]),
    }
    keras.utils.set_random_seed(0)
    return {
        name: keras.Sequential([keras.Input((None,), dtype="int32"), layers.Embedding(5, 3, mask_zero=masks), *make()])
        for name, (masks, make) in stacks.items()
    }
