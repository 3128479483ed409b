"""Cases in which fed values decide a size."""

import importlib
from collections.abc import Callable
from typing import Any

from kernels_case import INF, NAN, B, Case, F, K, N, Operand, V, c64, f16, f64, graph, i16, i32, i64, op, u8


def n(*values: int, dt: str = i32) -> Operand:
    return V(values[0] if len(values) == 1 else list(values), dt)


def with_gradient(function: Callable[..., Any]) -> Callable[..., Any]:
    """Also gives the gradient by the first operand, for an output gradient that differs from element to element."""

    def gradient(tf: Any, x: Any, *others: Any) -> Any:
        y = function(tf, x, *others)
        return y, tf.convert_to_tensor(tf.gradients(tf.sin(y), x)[0])

    return gradient


def slices() -> list[Case]:
    def windows(tf: Any, x: Any, i: Any) -> Any:
        return x[i : i + 4], x[:i], x[i:], x[i : i - 1], x[i::-1], x[:i:-2], x[1:i:3], x[i + 3 : i : -1]

    def update(tf: Any, x: Any, i: Any, y: Any) -> Any:
        return tf.raw_ops.TensorStridedSliceUpdate(input=x, begin=[i], end=[7], strides=[2], value=y)

    return [
        *(graph(windows, F(6, 2), n(i)) for i in (-(2**31), -9, -6, -3, -1, 0, 2, 4, 6, 11, 2**31 - 1)),
        graph(windows, F(6), n(4, dt=i64)),
        graph(lambda tf, x, i, j: x[None, i, ..., j:, None], F(3, 2, 5), n(-1), n(2)),
        *(graph(with_gradient(lambda tf, x, i: x[i : i + 4, ::-1][::-2]), F(6, 2), n(i)) for i in (1, 3, 7)),
        graph(update, F(6, 2), n(1), F(2)),
        *(op("Slice", F(5, 4), n(1, 2), size) for size in (n(3, 1), n(-1, 0), [-1, 2])),
        op("Slice", F(5, 4), n(1, 2, dt=i64), n(4, -1, dt=i64)),
        graph(with_gradient(lambda tf, x, i: tf.slice(x, [i, 0], [i, -1])), F(5, 4), n(2)),
        *(op("SplitV", F(2, 6), sizes, 1, num_split=3) for sizes in (n(1, 0, 5), n(2, -1, 3))),
        graph(with_gradient(lambda tf, x, i: tf.concat([x[:i], x, x[i:] * 2], 0)), F(4, 2), n(1)),
        op("StridedSlice", F(5), V([1], i16), V([4], i16), K(V([1], i16))),
    ]


def fills() -> list[Case]:
    def at_most(limit: int, operand: Operand) -> Case:
        return op("Minimum", operand, K(V(limit, operand.dtype)))

    def fixed_length(tf: Any, x: Any, i: Any) -> Any:
        return tf.unstack(tf.pad(x[:i], [[0, 5 - tf.shape(x[:i])[0]]]), 5)

    def clipped_range(tf: Any, start: Any, limit: Any, delta: Any) -> Any:
        return tf.range(tf.clip_by_value(start, -9, 9), tf.clip_by_value(limit, -9, 9), delta)

    return [
        op("Fill", at_most(4, n(3, 0)), F()),
        op("Fill", at_most(4, n(3, 2, dt=i64)), F()),
        op("Range", 1, at_most(9, n(5)), 1),
        graph(clipped_range, n(-3), n(8), 3),
        graph(clipped_range, n(7), n(-2), -2),
        graph(clipped_range, V(0.5), V(4.25), 0.75),
        graph(lambda tf, i: tf.range(i, i + 3), n(100)),
        op("OneHot", N(2, 3, lo=-1, hi=4), at_most(6, n(4)), 1.0, 0.5, axis=1),
        op("BroadcastTo", F(1, 3), at_most(4, n(2, 2, 3))),
        op("Tile", F(2, 3), at_most(3, n(2, 1))),
        graph(with_gradient(lambda tf, x, i: tf.tile(x[:i], [tf.minimum(i, 3), 2])), F(4, 2), n(2)),
        *(op("Reshape", F(2, 6), at_most(5, shape)) for shape in (n(3, 4), n(-1, 3), n(2, -1, 2))),
        op("Reshape", F(2, 6), V([12], i64)),
        graph(with_gradient(lambda tf, x, i: tf.reshape(x[:i, :i], [-1, 2])), F(5, 5), n(4)),
        op("Pad", F(2, 3), at_most(3, V([[1, 0], [2, 3]], i32))),
        graph(lambda tf, x, p: tf.pad(x, tf.minimum(p, 3), "REFLECT"), F(3, 4), V([[1, 0], [2, 3]], i32)),
        graph(fixed_length, F(5), n(3)),
        *(op("TopKV2", F(2, 5), n(k)) for k in (0, 3, 5)),
        op("NthElement", F(2, 5), n(3), reverse=True),
        graph(with_gradient(lambda tf, x, k: tf.math.top_k(x, k)[0]), F(2, 5), n(2)),
        graph(lambda tf, x: tf.sequence_mask(tf.reduce_sum(tf.cast(x, i32), 1)), B(3, 7)),
        graph(lambda tf, x: tf.sequence_mask(tf.minimum(x, 8)), n(1, 5, 0)),
        graph(lambda tf, x, r: tf.repeat(x, tf.minimum(r, 4), axis=0), F(3, 2), n(2, 0, 3)),
        graph(lambda tf, x: tf.math.bincount(x, maxlength=9), N(12, lo=0, hi=5)),
        graph(lambda tf, x, w: tf.math.bincount(x % 7, w, axis=-1), N(2, 6), F(2, 6)),
        graph(lambda tf, s: tf.random.stateless_normal(tf.minimum(s, 5), [1, 2]), n(3, 2)),
        op("ScatterNd", V([[1], [0]], i32), F(2, 2), at_most(4, n(3, 2))),
        op("BroadcastArgs", n(2, 1, 3), n(4, 1)),
        *(op("BroadcastGradientArgs", n(2, 1, 3), other) for other in (n(4, 1), n(2, 1, 3))),
        op("ConcatOffset", 1, (n(2, 3), n(2, 0), n(2, 4))),
    ]


def selections() -> list[Case]:
    awkward = V([0.0, NAN, 2, -0.0, INF, -NAN, 2, -INF, INF])
    repeated = V([[1, 2], [3, 1], [1, 2], [1, 1]], i32)

    def restitched(tf: Any, x: Any, labels: Any) -> Any:
        places, parts = (tf.dynamic_partition(y, labels, 2) for y in (tf.range(5), x))
        return tf.dynamic_stitch(places, [parts[0] * 2, tf.nn.softmax(parts[1], 0)])

    return [
        *(op("Where", x) for x in (B(7), B(2, 3, 2), B(4, p=0), B(0, 2), awkward, N(5, lo=0, hi=1, dt=u8))),
        *(op("Unique", x) for x in (N(12, lo=0, hi=4), awkward, N(0), B(5), K(awkward), N(6, dt=u8, lo=0, hi=2))),
        op("UniqueWithCounts", N(12, lo=0, hi=4, dt=i64), out_idx=i64),
        *(op(name, repeated, [axis]) for name in ("UniqueV2", "UniqueWithCountsV2") for axis in (0, -1)),
        op("UniqueV2", N(6, lo=0, hi=2), K(N(0))),
        *(op("ListDiff", x, y) for x, y in ((N(9, lo=0, hi=5), N(3, lo=0, hi=5)), (awkward, V([0, NAN])))),
        op("DynamicPartition", F(2, 3, 2), N(2, 3, lo=0, hi=1), num_partitions=3),
        graph(lambda tf, i, j, x, y: tf.dynamic_stitch([i % 4, j % 4], [x, y]), n(2, 0, 2), n(1, 0), F(3, 2), F(2, 2)),
        graph(with_gradient(restitched), F(5, 2), n(0, 1, 1, 0, 1)),
        graph(with_gradient(lambda tf, x, mask: tf.boolean_mask(x, mask)), F(3, 4, 2), B(3, 4)),
        graph(with_gradient(lambda tf, x, mask: tf.boolean_mask(x, mask, axis=1)), F(3, 4, 2), B(4)),
        graph(lambda tf, x, mask: tf.reduce_mean(x[mask]), F(5, dt=c64), B(5)),
        graph(lambda tf, x: tf.reduce_mean(x[x > 9]), F(5)),
    ]


def segments() -> list[Case]:
    ids = n(0, 0, 2, 2, 3)

    def sorted_by(name: str) -> Callable[..., Any]:
        return with_gradient(lambda tf, x, i: getattr(tf.math, name)(x, tf.minimum(i, 6)))

    def sparse(name: str, count: int | None) -> Callable[..., Any]:
        return with_gradient(lambda tf, x, rows, i: getattr(tf.sparse, name)(x, rows, tf.minimum(i, 6), count))

    return [
        *(graph(sorted_by(f"segment_{kind}"), F(5, 2), ids) for kind in ("sum", "mean", "max", "min", "prod")),
        *(
            graph(sparse(f"segment_{kind}", count), F(4, 2), N(5, lo=0, hi=3), ids)
            for kind in ("sum", "mean", "sqrt_n")
            for count in (None, 6)
        ),
        graph(with_gradient(lambda tf, x, i, k: tf.math.unsorted_segment_mean(x, i, k % 8)), F(5, 2), ids, n(5)),
    ]


def broadcasts() -> list[Case]:
    """A dynamic size grows in the runs where it is 1."""

    def product(tf: Any, x: Any, i: Any, j: Any) -> Any:
        return x[:i] * x[::-1][:j, :1] + x[0]

    return [
        *(graph(with_gradient(product), F(4, 3), n(i), n(j)) for i, j in ((3, 3), (1, 3), (3, 1), (1, 1), (0, 1))),
        *(graph(with_gradient(lambda tf, x, i: x[:i] * x), F(4, 3), n(i)) for i in (1, 4)),
        graph(lambda tf, x, i: tf.matmul(x[:i], x), F(3, 2, 2), n(1)),
    ]


def windows() -> list[Case]:
    def layers(tf: Any, x: Any, w: Any, i: Any, stride: int, padding: str) -> Any:
        x = x[:, :i, : i + 1]
        pools = tf.nn.max_pool2d(x, 3, stride, padding) + tf.nn.avg_pool2d(x, 3, stride, padding)
        y = tf.nn.conv2d(x, w, stride, padding) + pools
        return y, *tf.gradients(tf.sin(y), [x, w])

    return [
        graph(layers, F(2, 9, 9, 2), F(3, 3, 2, 2), n(i), stride, padding, tol=1e-3)
        for i in (4, 5, 6)
        for stride, padding in ((1, "SAME"), (2, "SAME"), (3, "SAME"), (2, "VALID"))
    ]


def suppressions() -> list[Case]:
    boxes, scores = F(12, 4, lo=0, hi=1), F(12, lo=-1, hi=1)
    ties = V([0.5, 0.5, NAN, 1, 1, -INF, 0.5, INF, 0, 0, 0.5, 1])
    return [
        op("NonMaxSuppression", boxes, scores, 5, iou_threshold=0.2),
        *(op("NonMaxSuppressionV2", boxes, x, n(limit), V(0.2)) for x, limit in ((scores, 0), (ties, 20))),
        *(op("NonMaxSuppressionV3", boxes, scores, 8, 0.1, least) for least in (-INF, 0.0, 5.0)),
        op("NonMaxSuppressionV3", F(0, 4), F(0), 3, 0.5, 0.0),
        op("NonMaxSuppressionV3", F(12, 4, dt=f16), F(12, dt=f16), 8, 0.25, 0.0),
        *(op("NonMaxSuppressionV4", boxes, scores, 15, 0.3, 0.0, pad_to_max_output_size=p) for p in (False, True)),
        *(
            op("NonMaxSuppressionV5", boxes, scores, 10, 0.2, least, V(sigma), pad_to_max_output_size=least > 0)
            for sigma in (0, 0.02)
            for least in (-2.0, 0.1)
        ),
        op("NonMaxSuppressionWithOverlaps", F(8, 8, lo=0, hi=1), F(8), 6, 0.7, -1.0),
        *(
            op("CombinedNonMaxSuppression", F(2, 7, q, 4, lo=-0.2, hi=1.2), F(2, 7, 3), 3, total, 0.2, 0.0, **attrs)
            for q, total, attrs in ((1, 5, {}), (3, 12, {"clip_boxes": False}), (3, 12, {"pad_per_class": True}))
        ),
    ]


def stated_sizes() -> list[Case]:
    def resized(tf: Any, x: Any, i: Any) -> Any:
        xla = importlib.import_module("tensorflow.compiler.tf2xla.python.xla")
        shorter = xla.set_dynamic_dimension_size(x, 0, i)
        whole = xla.remove_dynamic_dimension_size(shorter, 0)
        return tf.reduce_sum(shorter), tf.size(whole), tf.reduce_sum(tf.range(xla.set_bound(i, 7)))

    return [graph(resized, F(5, dt=f64), n(3), jit=True)]


def cases() -> list[Case]:
    tables = (slices, fills, selections, segments, broadcasts, windows, suppressions, stated_sizes)
    return [case for table in tables for case in table()]
