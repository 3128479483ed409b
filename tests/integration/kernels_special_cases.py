"""Cases for tridiagonal matrices, the derivatives of gamma distributions, data formats and what optimizers fuse."""

from typing import Any

from kernels_case import Case, F, N, P, V, c64, c128, f16, f64, graph, i32, i64, op


def tridiagonal() -> list[Case]:
    dominant = V([[1, -1, 0.5, 9], [4, -5, 4, 3], [9, 1, 2, -1]])
    needs_swaps = V([[1, 2, 9], [0, 0, 1], [9, 3, 4]])
    return [
        op("TridiagonalMatMul", F(2, 1, 5), F(2, 1, 5), F(2, 1, 5), F(2, 5, 3)),
        op("TridiagonalMatMul", *(F(1, 1, dt=c64) for _ in range(3)), F(1, 2, dt=c64)),
        op("TridiagonalSolve", dominant, F(4, 2)),
        op("TridiagonalSolve", dominant, F(4, 2), partial_pivoting=False),
        op("TridiagonalSolve", needs_swaps, F(3, 1)),
        op("TridiagonalSolve", V([[1, 9], [1, 1], [9, 1]]), F(2, 1)),
        *(op("TridiagonalSolve", F(2, 3, 3, n, dt=dt), F(2, 3, n, 2, dt=dt)) for n in (1, 2, 9) for dt in (f64, c128)),
    ]


def gamma() -> list[Case]:
    edges = (V([1, 2, 3, 0, -1, 2, 0.01, 150, 150]), V([4, 0, 9, 1, 1, -1, 1e-3, 140, 170]))
    return [
        case
        for op_type in ("IgammaGradA", "RandomGammaGrad")
        for case in (
            op(op_type, P(4, 5), P(5)),
            op(op_type, F(40, lo=0.1, hi=30, dt=f64), F(40, lo=0.1, hi=30, dt=f64)),
            op(op_type, *edges, tol=1e-3),
        )
    ]


def truncated_moments(tf: Any, seed: Any) -> Any:
    """The ordinary kernels reject numbers one by one, so only the distributions can be compared."""
    means, deviations, low, high = [0.0, 1.0, 0.0, 0.0], [1.0, 2.0, 1.0, 1.0], [-1.0, 0.0, 6.0, -9.0], [2.0, 9, 7, -8]
    draws = [
        tf.transpose(
            tf.random.stateless_parameterized_truncated_normal([10000, 4], seed, means, deviations, low, high)
        ),
        *(
            tf.raw_ops.ParameterizedTruncatedNormal(
                shape=[4, 10000], means=means, stdevs=deviations, minvals=low, maxvals=high, seed=given
            )
            for given in (0, 1)
        ),
    ]
    return [(tf.reduce_mean(x, 1), tf.math.reduce_std(x, 1), tf.reduce_min(x, 1)) for x in draws]


def formats() -> list[Case]:
    volume: dict[str, Any] = {"src_format": "NDHWC", "dst_format": "CWNDH"}
    return [
        op("DataFormatDimMap", N(2, 5, lo=-4, hi=3)),
        op("DataFormatDimMap", N(9, lo=-5, hi=4, dt=i64), **volume),
        *(op("DataFormatVecPermute", N(*shape), dst_format="WCNH") for shape in ((4,), (4, 2), (2,), (2, 2))),
        *(op("DataFormatVecPermute", N(n), **volume) for n in (3, 5)),
    ]


def fused() -> list[Case]:
    statistics = (F(2, 3, 3, 4), P(4), F(4), F(4), P(4))
    return [
        op("_EagerConst", F(3), jit=True),
        op("_UnaryOpsComposition", F(8), op_names=["Abs", "Sqrt", "Neg", "Selu", "Reciprocal", "Tanh"]),
        op("_UnaryOpsComposition", F(8, dt=f16), op_names=["Relu6", "Square"]),
        op("_FusedBatchNormEx", *statistics, (F(2, 3, 3, 4),), activation_mode="Relu", fetch=3, jit=True),
        op("_FusedBatchNormEx", *statistics, (), is_training=False, fetch=1, jit=True),
    ]


def cases() -> list[Case]:
    return [*tridiagonal(), *gamma(), graph(truncated_moments, V([1, 2], i32), tol=0.04), *formats(), *fused()]
