"""Cases for the layers of neural networks: products, convolutions, pooling, normalization and losses."""

from typing import Any

from kernels_case import INF, NAN, Case, F, K, N, P, U, V, bf16, c64, f16, f32, f64, graph, i8, i32, i64, op, u8

S1, S2 = [1, 1, 1, 1], [1, 2, 2, 1]
NCHW = {"data_format": "NCHW"}
SAME1: dict[str, Any] = {"strides": S1, "padding": "SAME"}
SAME2: dict[str, Any] = {"strides": S2, "padding": "SAME"}


def with_gradients(op_type: str, *operands: Any, order: int = 1, jit: bool = False, **attrs: Any) -> Case:
    """The op's first result, and the gradients of a function of it with respect to its float operands."""

    def build(tf: Any, *inputs: Any) -> list[Any]:
        raw_op = getattr(tf.raw_ops, op_type)
        names = raw_op.__wrapped__.__code__.co_varnames
        results = tf.nest.flatten(raw_op(**dict(zip(names, inputs, strict=False)), **attrs))[:1]
        sources = [x for x in inputs if tf.is_tensor(x) and x.dtype.is_floating and x.op.type == "Placeholder"]
        last = results[0]
        for _ in range(order if sources else 0):
            gradients = [g for g in tf.gradients(last, sources, tf.cos(last)) if g is not None]
            results += gradients
            last = gradients[0]
        return list(results)

    build.__name__ = op_type + "_gradients"
    return graph(build, *operands, jit=jit)


def products() -> list[Case]:
    flags = (False, True)
    equations = {
        "ij,jk->ki": ((2, 3), (3, 4)),
        "bqhd,bkhd->bhqk": ((2, 3, 2, 4), (2, 5, 2, 4)),
        "...ij,...jk->...ik": ((2, 1, 2, 3), (4, 3, 2)),
        "i...,i->...": ((2, 3, 4), (2,)),
        "ab,cd->ad": ((2, 3), (4, 5)),
        "iij,j->i": ((3, 3, 2), (2,)),
        "i,i->i": ((3,), (3,)),
        ",i->i": ((), (3,)),
        "ii->": ((3, 3),),
        "iji->ij": ((3, 2, 3),),
        "i->ii": ((3,),),
        "ij,jk->kik": ((2, 3), (3, 4)),
        "a...b->b...": ((2, 3, 4),),
        "ij,jk->ik": ((2, 0), (0, 3)),
    }
    fusions = [[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]]
    return [
        *(op("MatMul", F(3, 3), F(3, 3), transpose_a=a, transpose_b=b) for a in flags for b in flags),
        *(op("MatMul", U(2, 40, dt=dt), U(40, 3, dt=dt)) for dt in (f16, bf16, f64)),
        op("MatMul", F(4, 2, dt=c64), F(4, 3, dt=c64), transpose_a=True),
        op("MatMul", N(2, 3, dt=i64), N(3, 2, dt=i64)),
        op("MatMul", F(3, 0), F(0, 2)),
        op("SparseMatMul", F(3, 2), F(3, 4, dt=bf16), transpose_a=True, tol=2e-2),
        op("BatchMatMul", F(2, 3, 4), F(2, 5, 4), adj_y=True),
        op("BatchMatMulV2", F(2, 1, 3, 4), F(3, 4, 5)),
        op("BatchMatMulV2", F(2, 3, 4, 3), F(4, 5), adj_x=True),
        op("BatchMatMulV2", F(3, 4), F(2, 4, 5)),
        op("BatchMatMulV2", F(1, 2, 3, 4), F(1, 1, 4, 5)),
        op("BatchMatMulV2", F(2, 4, 3, dt=c64), F(2, 5, 4, dt=c64), adj_x=True, adj_y=True),
        op("BatchMatMulV2", F(0, 3, 4), F(1, 4, 5)),
        op("BatchMatMulV3", N(2, 3, 4, lo=-99, dt=i8), N(2, 4, 2, lo=-99, dt=i8), Tout=i32),
        *(op("Einsum", tuple(F(*shape) for shape in shapes), equation=e) for e, shapes in equations.items()),
        op("Einsum", (N(2, 3), N(3, 2)), equation="ij,jk->i"),
        *(op("_FusedMatMul", F(3, 4), F(4, 5), (F(5),), fused_ops=["BiasAdd", *rest]) for rest in fusions),
    ]


def convolutions() -> list[Case]:
    image, kernel = F(2, 7, 6, 4), U(3, 2, 4, 3)
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 3, 0, 0]}
    windows: list[dict[str, Any]] = [SAME1, SAME2, {"strides": [1, 3, 3, 1], "padding": "VALID"}, SAME2 | explicit]
    depthwise = "DepthwiseConv2dNative"
    volume, cube = F(1, 4, 5, 4, 2), U(2, 3, 2, 2, 3)
    same3: dict[str, Any] = {"strides": [1, 1, 2, 1, 1], "padding": "SAME"}
    statistics = (F(3), F(3), F(3), P(3))
    return [
        *(with_gradients("Conv2D", image, kernel, **window) for window in windows),
        *(with_gradients(depthwise, image, U(3, 2, 4, m), **window) for window in windows for m in (1, 2)),
        with_gradients("Conv2D", image, kernel, dilations=[1, 2, 3, 1], jit=True, **SAME1),
        with_gradients("Conv2D", image, U(3, 3, 2, 6), jit=True, **SAME2),
        with_gradients("Conv2D", F(2, 4, 7, 6), kernel, strides=[1, 1, 2, 1], padding="SAME", jit=True, **NCHW),
        with_gradients(depthwise, F(2, 4, 7, 6), kernel, dilations=[1, 1, 2, 2], jit=True, **SAME1, **NCHW),
        with_gradients("Conv2D", image, U(1, 1, 4, 2), strides=[1, 4, 4, 1], padding="SAME"),
        with_gradients("Conv2D", F(0, 3, 3, 4), kernel, **SAME1),
        with_gradients("Conv3D", volume, cube, **same3),
        with_gradients(
            "Conv3D", F(1, 2, 4, 5, 4), cube, strides=[1] * 5, padding="VALID", data_format="NCDHW", jit=True
        ),
        *(op("Conv2D", U(1, 4, 4, 4, dt=dt), U(2, 2, 4, 2, dt=dt), **SAME1) for dt in (f16, bf16, f64)),
        op("Conv2D", N(1, 4, 4, 2), N(2, 2, 2, 2), **SAME2),
        op("Conv2DBackpropInput", [7, 6], kernel, F(2, 4, 3, 3), **SAME2),
        op("Conv", image, kernel, **SAME2),
        op("Conv", F(2, 3, 5, 4, 4), U(2, 2, 2, 4), batch_dims=2, groups=2, jit=True, **SAME1),
        op("_FusedConv2D", image, kernel, (F(3),), (), num_args=1, fused_ops=["BiasAdd", "Relu6"], **SAME2),
        op("_FusedConv2D", image, kernel, statistics, (), num_args=4, fused_ops=["FusedBatchNorm", "Elu"], **SAME1),
        op("ExtractImagePatches", image, ksizes=[1, 2, 3, 1], rates=S1, **SAME2),
        op("ExtractImagePatches", N(1, 6, 7, 2), ksizes=S2, rates=[1, 2, 3, 1], strides=S1, padding="VALID"),
        op("ExtractImagePatches", V([[[[INF], [NAN], [1]]]]), ksizes=S2, rates=S1, **SAME1),
        op("ExtractImagePatches", F(1, 0, 4, 2), ksizes=S2, rates=S1, **SAME1),
        op("ExtractVolumePatches", volume, ksizes=[1, 2, 2, 3, 1], **same3),
        op("Dilation2D", image, F(2, 3, 4), rates=S1, **SAME2),
        op("Dilation2D", N(1, 6, 7, 2), N(2, 2, 2), rates=S2, **SAME1),
    ]


def pooling() -> list[Case]:
    image, volume = F(2, 7, 6, 3, lo=-5, hi=1), F(1, 4, 3, 5, 2)
    windows: list[dict[str, Any]] = [
        {"ksize": [1, 3, 3, 1], **SAME2},
        {"ksize": [1, 2, 4, 1], "strides": [1, 1, 2, 1], "padding": "SAME"},
        {"ksize": [1, 2, 3, 1], "strides": [1, 3, 2, 1], "padding": "VALID"},
    ]
    cubes: list[dict[str, Any]] = [
        {"ksize": [1, 2, 2, 3, 1], "strides": [1, 2, 1, 2, 1], "padding": p} for p in ("SAME", "VALID")
    ]
    explicit: dict[str, Any] = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 1, 2, 0, 0, 0]}
    nchw: dict[str, Any] = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 2], "padding": "SAME", **NCHW}
    return [
        *(with_gradients(t, image, order=2, **window) for t in ("MaxPool", "AvgPool") for window in windows),
        *(with_gradients(t, volume, order=2, **cube) for t in ("MaxPool3D", "AvgPool3D") for cube in cubes),
        *(with_gradients(t, image, jit=True, **nchw) for t in ("MaxPool", "AvgPool")),
        *(with_gradients(t, image, ksize=[1, 2, 4, 1], **SAME1) for t in ("MaxPool", "AvgPool")),
        with_gradients("MaxPool", image, ksize=[1, 3, 3, 1], strides=S2, **explicit),
        with_gradients("MaxPool", N(1, 4, 4, 2, lo=0, hi=1, dt=f32), **windows[0]),
        with_gradients("MaxPoolV2", image, [1, 2, 3, 1], S2, padding="SAME", order=2),
        op("MaxPool", F(1, 2, 2, 6), ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID"),
        *(op("MaxPool", x, **windows[0]) for x in (N(1, 4, 4, 2, dt=i8), N(1, 4, 4, 2, lo=0, dt=u8), F(0, 4, 4, 2))),
        *(op("AvgPool", F(1, 4, 5, 2, dt=dt), **windows[0]) for dt in (f16, bf16, f64)),
        *(op("MaxPoolWithArgmax", image, include_batch_in_index=b, **windows[0]) for b in (False, True)),
    ]


def batch_norm_gradients(shape: list[int], dt: str = f32, **options: Any) -> Case:
    def batch_norm(tf: Any, x: Any, dy: Any, scale: Any, offset: Any, mean: Any, variance: Any) -> Any:
        y = tf.compat.v1.nn.fused_batch_norm(x, scale, offset, mean, variance, **options)[0]
        return y, tf.gradients(y, [x, scale, offset], dy)

    return graph(batch_norm, F(*shape, dt=dt), F(*shape, dt=dt), F(3), F(3), F(3), P(3))


def normalization() -> list[Case]:
    image, statistics = F(2, 3, 4, 3), (F(3), F(3), F(3), P(3))
    norms = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
    return [
        *(op(t, image, *statistics, fetch=5) for t in norms),
        *(op(t, image, *statistics, is_training=False, fetch=3) for t in norms),
        *(op(t, image, image, F(3), F(3), P(3), fetch=3) for t in ("FusedBatchNormGrad", "FusedBatchNormGradV2")),
        op("FusedBatchNormV3", image, *statistics, exponential_avg_factor=0.3, fetch=3, **NCHW),
        op("FusedBatchNormV3", F(1, 1, 1, 3), F(3), F(3), K(F(0)), K(F(0)), fetch=3),
        op("FusedBatchNormV3", F(0, 2, 2, 3), *statistics, fetch=3),
        *(batch_norm_gradients([2, 3, 2, 3], is_training=t, **f) for t in (False, True) for f in ({}, NCHW)),
        batch_norm_gradients([2, 2, 2, 2, 3], data_format="NDHWC"),
        batch_norm_gradients([2, 3, 2, 3], f16),
        with_gradients("BiasAdd", F(2, 3), F(3)),
        with_gradients("BiasAdd", F(2, 3, 4), F(3), **NCHW),
        with_gradients("BiasAdd", F(2, 3, 2, 2, 4), F(3), **NCHW),
        op("BiasAddV1", N(2, 2, 3), N(3)),
        op("BiasAddGrad", F(40, 3, dt=f16)),
        with_gradients("LRN", F(1, 2, 3, 8), depth_radius=2, bias=1.5, alpha=0.3, beta=0.75),
        with_gradients("LRN", F(1, 1, 2, 3)),
        op("LRN", F(1, 1, 2, 6, dt=f16), depth_radius=1),
    ]


def losses() -> list[Case]:
    logits = (F(2, 2, 5, lo=200, hi=204), F(4), F(0, 3), F(2, 9, dt=f16), F(2, 9, dt=bf16), V([[-INF, 0, 1]]))
    return [
        *(op(t, x) for t in ("Softmax", "LogSoftmax") for x in logits),
        op("SoftmaxCrossEntropyWithLogits", F(3, 4, lo=-50, hi=50), P(3, 4)),
        op("SoftmaxCrossEntropyWithLogits", F(3, 4), P(1, 4)),
        op("SoftmaxCrossEntropyWithLogits", F(3, 4, dt=f16), P(3, 4, dt=f16), tol=2e-2),
        op("SparseSoftmaxCrossEntropyWithLogits", F(4, 5), N(4, lo=0, hi=4, dt=i64)),
        op("SparseSoftmaxCrossEntropyWithLogits", V([[-INF, 0, 1]]), V([1], i32)),
        op("SparseSoftmaxCrossEntropyWithLogits", F(3, 5, dt=f16), N(3, lo=0, hi=4)),
        op("SparseSoftmaxCrossEntropyWithLogits", F(3, 2), V([2, -1, 1], i32), jit=True),
    ]


def quantization() -> list[Case]:
    ranges = [(-1.1, 1.5), (0.3, 1.7), (-1.9, -0.2), (-1.0, 1.0)]
    x = F(4, 3)
    return [
        *(with_gradients("FakeQuantWithMinMaxArgs", x, min=lo, max=hi) for lo, hi in ranges),
        *(with_gradients("FakeQuantWithMinMaxVars", x, V(lo), V(hi), num_bits=4) for lo, hi in [*ranges, (0, 0)]),
        with_gradients("FakeQuantWithMinMaxArgs", x, num_bits=3, narrow_range=True),
        with_gradients("FakeQuantWithMinMaxVarsPerChannel", x, V([-1, -0.3, 0.1]), V([1, 2, 0.9]), narrow_range=True),
        op("QuantizeAndDequantizeV2", x, 0.0, 0.0),
        op("QuantizeAndDequantizeV2", x, -1.0, 0.7, range_given=True, num_bits=4, round_mode="HALF_UP"),
        op("QuantizeAndDequantizeV3", x, 0.0, 1.5, 5, signed_input=False),
        op("QuantizeAndDequantizeV4", x, F(3), F(3), axis=1, narrow_range=True),
        op("QuantizeAndDequantizeV4", V([0, 0]), 0.0, 0.0),
    ]


def cases() -> list[Case]:
    return products() + convolutions() + pooling() + normalization() + losses() + quantization()
