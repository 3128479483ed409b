"""Cases for the ops that move, select and order elements."""

import itertools
from typing import Any

from kernels_case import INF, NAN, B, Case, F, K, N, V, bf16, c64, f16, f32, f64, graph, i8, i16, i32, i64, op, u8, u32

ALIGNMENTS = ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")


def layouts() -> list[Case]:
    x = F(2, 1, 3, 1)
    return [
        *(op("Reshape", x, shape) for shape in ([-1], [3, -1], [1, 6, 1])),
        op("Reshape", F(1, 1), K(N(0))),
        op("Reshape", F(0, 6), [-1, 3]),
        op("Reshape", F(0, 6), [0, -1, 2]),
        *(op("Squeeze", x, squeeze_dims=dims) for dims in ([], [1], [-1, 1], [1, 1])),
        *(op("ExpandDims", B(2, 3), axis) for axis in (0, 2, -1, -3, [1])),
        op("Transpose", F(2, 3, 4), [2, 0, 1]),
        op("Transpose", N(2, 0, 4, dt=i8), K(V([1, 2, 0], i64))),
        op("ConjugateTranspose", F(2, 3, dt=c64), [1, 0]),
        op("ConjugateTranspose", N(2, 3), [1, 0]),
        op("Reverse", F(2, 3, 4), [True, False, True]),
        *(op("ReverseV2", F(2, 3, 4), axes) for axes in ([-1], [2, 0], K(N(0)))),
        *(op("Roll", F(3, 5), shift, axis) for shift, axis in ((2, 1), ([-7, 3], [-1, 0]), ([1, 1], [1, 1]))),
        op("Roll", F(3, 5), V([-7, 4], i32), [1, 0]),
        op("Roll", F(0, 5), 1, 0),
        *(op("BroadcastTo", F(*dims), [2, 3, 4]) for dims in ((), (4,), (3, 1), (2, 1, 4))),
        op("BroadcastTo", F(1, 2), [0, 2]),
        *(op("Tile", F(2, 1, 3), multiples) for multiples in ([1, 1, 1], [2, 3, 2], [1, 4, 1], [0, 1, 2], [1, 0, 1])),
    ]


def fills() -> list[Case]:
    def range_from(tf: Any, start: Any) -> Any:
        return tf.raw_ops.Range(start=start, limit=start + 7, delta=2)

    return [
        *(op("Fill", dims, F()) for dims in ([2, 3], [0, 2], K(N(0)))),
        op("Empty", [2, 3], dtype=i32, init=True),
        *(op(name, x) for name in ("ZerosLike", "OnesLike") for x in (F(2, 3), B(2), F(2, dt=c64), N(0, dt=u8))),
        *(
            op("Range", *bounds)
            for bounds in ((0, 5, 1), (3, 10, 3), (5, -4, -2), (2, 2, -1), (0.0, 1.0, 0.1), (1.5, -1.0, -0.7))
        ),
        op("Range", K(V(2**60, i64)), K(V(2**60 + 3, i64)), K(V(1, i64))),
        graph(range_from, N()),
        *(op("LinSpace", F(dt=dt), F(dt=dt), num) for dt, num in ((f32, 1), (f32, 7), (f64, 2))),
        *(op("OneHot", N(2, 3, lo=-1, hi=4), 4, F(), F(), axis=axis) for axis in (-1, 0, 1)),
        op("OneHot", N(3, lo=0, hi=255, dt=u8), 300, True, False),
        op("OneHot", N(lo=0, hi=2, dt=i64), 0, 1, 0),
    ]


def joins() -> list[Case]:
    return [
        op("Concat", 1, (F(2, 1), F(2, 3))),
        *(op("ConcatV2", (N(2, 3), N(2, 0), N(2, 1)), axis) for axis in (1, -1)),
        *(op("Pack", (F(2, 3), F(2, 3)), axis=axis) for axis in (0, 1, -1, -3)),
        op("Pack", (B(),)),
        *(op("Unpack", F(2, 3, 2), num=2, axis=axis) for axis in (0, -1)),
        *(op("Split", axis, F(4, 6, 0), num_split=2) for axis in (0, -2, 2)),
        *(op("SplitV", F(2, 6), sizes, -1, num_split=3) for sizes in ([1, 0, 5], [2, -1, 1], [3, 3, -1])),
        op("Slice", F(4, 5), [1, 2], [2, -1]),
        op("Slice", F(4, 5), [4, 0], [0, 5]),
        op("Slice", F(4, 5), V([1, 2], i64), K(V([3, 2], i64))),
        op("Slice", F(4, 5), op("Pack", (V(2, i32), 1)), [2, -1]),
    ]


def indexed(index: Any, *fed: int) -> Case:
    """`x[index]`, its gradient, and an assignment to it. With fed numbers, `index` is a function of them."""

    def strided_slice(tf: Any, x: Any, *numbers: Any) -> list[Any]:
        part = x[index(*numbers) if numbers else index]
        masks = {name: part.op.get_attr(name) for name in part.op.node_def.attr if name.endswith("_mask")}
        where = dict(zip(("begin", "end", "strides"), part.op.inputs[1:], strict=True))
        updated = tf.raw_ops.TensorStridedSliceUpdate(input=x, value=part * 2, **where, **masks)
        return [part, tf.raw_ops.StridedSliceGrad(shape=x.shape, dy=part, **where, **masks), updated]

    return graph(strided_slice, F(4, 5, 6), *(V(number, i32) for number in fed))


def strided_slices() -> list[Case]:
    s = slice
    indices = [
        1,
        (-1, 2, -6),
        (s(1, 3), s(None), s(-4, None, 2)),
        (..., s(None, None, -1)),
        (s(3, 0, -2), ..., s(-2, -100, -3)),
        (None, 0, ..., None, s(100, 1, -1)),
        (s(2, 2), s(-100, 100, 7)),
        (s(1, 3, -1), None),
        (0, 1, ..., 2),
        (s(None, -5), s(-6, None, -1)),
    ]
    return [
        *(indexed(index) for index in indices),
        indexed(lambda i: i, 2),
        indexed(lambda i: (s(None), i), -2),
        indexed(lambda i, j: (s(3, 0, -2), i, None, j), 4, -6),
        indexed(lambda i: (..., s(i, i + 3)), 2),
        indexed(lambda i: (1, s(i - 1, i + 3, 2)), 2),
        op("StridedSlice", F(0, 3), [0, 1], [5, 3], [1, 1]),
        op("StridedSlice", F(3), K(V([0], i64)), K(V([2**63 - 1], i64)), K(V([2**40], i64))),
        op("TensorStridedSliceUpdate", F(4, 5), [0, 1], [4, 4], [2, 1], F(3)),
    ]


def paddings() -> list[Case]:
    modes = {"REFLECT": [[2, 1], [0, 3]], "SYMMETRIC": [[3, 0], [1, 4]]}
    return [
        op("Pad", F(2, 3), [[1, 0], [2, 3]]),
        op("Pad", B(0, 3), [[1, 1], [0, 0]]),
        op("PadV2", N(2, 3, dt=i64), K(V([[0, 1], [1, 0]], i64)), N(dt=i64)),
        *(op("MirrorPad", F(3, 4), amounts, mode=mode) for mode, amounts in modes.items()),
        *(op("MirrorPadGrad", F(6, 9), amounts, mode=mode) for mode, amounts in modes.items()),
        op("SpaceToBatchND", F(2, 5, 4, 3), [3, 2], [[1, 0], [0, 2]]),
        op("SpaceToBatchND", F(2, 4, 2, 3), [2], [[0, 0]]),
        op("SpaceToBatch", F(1, 3, 4, 2), [[0, 1], [2, 0]], block_size=2),
        op("BatchToSpaceND", F(12, 2, 3, 2), [3, 2], [[1, 0], [0, 2]]),
        op("BatchToSpaceND", F(4, 2), [2], [[2, 2]]),
        op("BatchToSpace", F(4, 2, 3, 2), [[0, 1], [2, 0]], block_size=2),
        op("SpaceToDepth", F(2, 4, 6, 3), block_size=2),
        op("SpaceToDepth", F(2, 2, 3, 6), block_size=3, data_format="NCHW", jit=True),
        op("DepthToSpace", F(2, 2, 3, 18), block_size=3),
        op("DepthToSpace", F(2, 8, 2, 3), block_size=2, data_format="NCHW", jit=True),
    ]


def gathers() -> list[Case]:
    x = F(2, 3, 4, 5)
    return [
        op("Gather", F(4, 2), N(2, 3, lo=0, hi=3)),
        *(op("GatherV2", x, N(*dims, lo=0, hi=1), axis) for dims in ((), (3,), (2, 2), (0,)) for axis in (0, 2, -1)),
        *(
            op("GatherV2", x, N(2, 3, 2, lo=0, hi=3, dt=i64), axis, batch_dims=n)
            for axis, n in ((2, 1), (2, 2), (3, 2), (3, -1))
        ),
        op("GatherV2", F(2, 5), N(2, lo=0, hi=4, dt=i16), 1, batch_dims=1),
        op("GatherV2", F(0, 2), N(0), 0),
        op("GatherV2", F(3, 0), [1, 2], 0),
        *(op("GatherNd", x, N(*dims, lo=0, hi=1)) for dims in ((2,), (3, 1), (2, 2, 4), (3, 0), (0, 2))),
        *(
            op("GatherNd", F(2, 3, 2), V(indices, dt), bad_indices_policy="IGNORE")
            for indices, dt in (([[1, 2], [2, 0], [0, -1]], i32), ([2], i16), ([[2**32], [1]], i64), ([[]], i32))
        ),
        op("ReverseSequence", F(3, 4, 2), V([4, 0, 2], i64), seq_dim=1),
        op("ReverseSequence", F(4, 2, 3), V([3, 1, 2], i32), seq_dim=0, batch_dim=2),
    ]


def scatters() -> list[Case]:
    strays = V([[0, 1], [3, 0], [1, -1]], i32)
    repeated, distinct = V([[0, 1], [2, 0], [0, 1]], i32), V([[[2]], [[0]]], i64)
    updates = [
        "TensorScatterAdd",
        "TensorScatterSub",
        "TensorScatterMin",
        "TensorScatterMax",
        "ScatterNdNonAliasingAdd",
    ]
    values = N(2, 6, lo=0, hi=5)
    return [
        op("ScatterNd", repeated, F(3, 4), [3, 2, 4]),
        op("ScatterNd", N(0, 1), F(0, 2), [3, 2]),
        *(op(name, F(3, 2), repeated, F(3)) for name in updates),
        op("ScatterNd", strays, F(3), [3, 2], bad_indices_policy="IGNORE"),
        *(op(name, F(3, 2), strays, F(3), bad_indices_policy="IGNORE") for name in (*updates, "TensorScatterUpdate")),
        op("TensorScatterUpdate", F(3, 2), repeated, F(3)),
        op("TensorScatterSub", N(3, 2, dt=i64), distinct, N(2, 1, 2, dt=i64)),
        op("TensorScatterUpdate", B(3, 4), distinct, B(2, 1, 4)),
        # TensorFlow's kernels overwrite their input, so it must not be the feed.
        *(
            op(name, op("Neg", F(4, 2)), V([3, 1], i32), F(2, 2))
            for name in ("InplaceAdd", "InplaceSub", "InplaceUpdate")
        ),
        op("SparseToDense", V([[0, 1], [2, 0]], i32), [3, 2], F(2), F()),
        op("SparseToDense", V([1, 3], i32), [5], F(), 0.0),
        op("SparseToDense", V(1, i32), [3], True, False),
        *(op("InvertPermutation", x) for x in ([2, 0, 3, 1], V([2, 0, 3, 1], i64))),
        op("DynamicStitch", ([[3, 0]], 1, [2, 0]), (F(1, 2, 3), F(3), F(2, 3))),
        op("ParallelDynamicStitch", ([0, 1], [2]), (F(2), F(1))),
        *(op("Bincount", values, 4, weights) for weights in (F(0), F(2, 6))),
        *(op("DenseBincount", values, 4, weights) for weights in (N(0), F(2, 6))),
        op("DenseBincount", N(9, lo=0, hi=5), 7, F(0), binary_output=True),
    ]


def segments() -> list[Case]:
    ids, kinds = [0, 0, 2, 2, 3], ("Sum", "Prod", "Min", "Max")
    return [
        *(
            op(f"UnsortedSegment{kind}", x, V([[2, -1, 0], [2, 2, 0]], i32), 4)
            for kind in kinds
            for x in (F(2, 3, 2), N(2, 3))
        ),
        *(op("UnsortedSegmentMax", F(2, dt=dt), [0, 0], 2) for dt in (f16, bf16, f64)),
        op("UnsortedSegmentSum", F(3, dt=f16), V(1, i64), 2),
        op("UnsortedSegmentSum", F(0, 2), N(0), 0),
        *(op(f"Segment{kind}", x, ids) for kind in (*kinds, "Mean") for x in (F(5, 2), N(5))),
        *(op(f"Segment{kind}V2", F(5, 2), V(ids, i32), 5, jit=True) for kind in ("Sum", "Prod")),
        *(op(f"Segment{kind}V2", N(5, 2), V(ids, i32), 5, jit=True) for kind in ("Min", "Max")),
        *(op(f"SparseSegment{kind}", F(4, 2), N(5, lo=0, hi=3), ids) for kind in ("Sum", "Mean", "SqrtN")),
    ]


def diagonals() -> list[Case]:
    def round_trip(k: Any, align: str, rows: int, columns: int) -> Case:
        def band(tf: Any, x: Any, y: Any) -> list[Any]:
            packed = tf.raw_ops.MatrixDiagPartV3(input=x, k=k, padding_value=7.0, align=align)
            shared = {"diagonal": packed, "k": k, "align": align}
            return [
                packed,
                tf.raw_ops.MatrixSetDiagV3(input=y, **shared),
                tf.raw_ops.MatrixDiagV3(num_rows=rows, num_cols=columns, padding_value=9.0, **shared),
                tf.raw_ops.MatrixDiagV3(num_rows=-1, num_cols=-1, padding_value=9.0, **shared),
            ]

        return graph(band, F(2, rows, columns), F(2, rows, columns))

    sizes = ((3, 5), (5, 3))
    return [
        *(op("Diag", x) for x in (F(3), N(2, 3), F(0))),
        *(op("DiagPart", x) for x in (F(3, 3), N(2, 3, 2, 3), F(1, 1))),
        op("MatrixDiag", B(2, 3)),
        *(op("MatrixDiagPart", F(2, *size)) for size in (*sizes, (0, 2))),
        op("MatrixSetDiag", F(2, 3, 4), F(2, 3)),
        op("MatrixDiagV2", F(3, 3), [-1, 1], -1, 5, 0.5),
        op("MatrixDiagPartV2", F(3, 4), [-1, 2], F()),
        op("MatrixSetDiagV2", F(3, 4), F(2, 3), [1, 2]),
        *(round_trip(k, "RIGHT_LEFT", *size) for k, size in itertools.product((0, 2, -1, [1, 2], [-2, -1]), sizes)),
        *(round_trip([-2, 2], align, *size) for align, size in itertools.product(ALIGNMENTS, sizes)),
        *(op("MatrixBandPart", F(2, 3, 4), *limits) for limits in ((-1, 0), (1, -1), (0, 2), (-1, -1))),
        op("MatrixBandPart", B(4, 3), V(-1, i64), V(1, i64)),
    ]


def orders() -> list[Case]:
    predictions = V([[1, 2, 2, 0], [3, NAN, 1, 0], [0, 1, INF, 3], [4, 3, 2, 1], [4, 3, 2, 1]])
    ordered = V([[1, 2, 2, 5], [0, 3, 4, 4]], i32)
    return [
        *(op("TopKV2", x, k) for x, k in ((F(2, 7), 3), (N(3, 9, lo=0, hi=2), 9), (F(4), 0), (F(0, 3), 2))),
        *(op("TopKV2", x, 2) for x in (F(5, dt=f64), F(5, dt=bf16), N(5, lo=0, dt=u32))),
        op("TopKV2", F(2, 5), 2, index_type=i64),
        op("TopKV2", F(2, 5), 1),
        op("InTopK", predictions, V([2, 0, 3, 2, 4], i32), k=1),
        op("InTopKV2", predictions, V([0, 0, 3, 2, 1], i64), V(3, i64)),
        *(op("NthElement", F(2, 5), 1, reverse=reverse) for reverse in (False, True)),
        *(op(t, V([[-INF, 0, 0, 1.5, INF, NAN, NAN]]), F(1, 9)) for t in ("LowerBound", "UpperBound")),
        op("LowerBound", ordered, N(2, 7, lo=0, hi=6)),
        op("UpperBound", ordered, N(2, 7, lo=0, hi=6), out_type=i64),
    ]


def indices() -> list[Case]:
    shapes = [([2, 1, 3], [4, 1]), ([1, 3], [1, 3]), ([1, 1, 3], [1, 2, 3]), ([1], [1, 1]), ([0, 2], [1])]
    return [
        *(op(name, a, b) for name in ("BroadcastArgs", "BroadcastGradientArgs") for a, b in shapes),
        op("ConcatOffset", -1, ([2, 3], [2, 0], [2, 4])),
        *(op("UnravelIndex", x, V([3, 4, 2], i32)) for x in (N(5, lo=0, hi=23), V(17, i32))),
        op("ListDiff", [5, 1, 4, 1, 2], [4, 7]),
        op("Unique", [5, 1, 5, 2, 1], out_idx=i64),
        *(op("Where", K(x)) for x in (B(2, 3, 2), V([0, 0.5, NAN]))),
        op("DynamicPartition", F(2, 2, 3), [[2, 0], [2, 2]], num_partitions=3),
    ]


def cases() -> list[Case]:
    tables = (layouts, fills, joins, strided_slices, paddings, gathers, scatters, segments, diagonals, orders, indices)
    return [case for table in tables for case in table()]
