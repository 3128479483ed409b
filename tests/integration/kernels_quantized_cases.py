"""Cases for the ops on quantized integers. Those are fed and fetched as plain ones."""

import importlib
from typing import Any

from kernels_case import Case, F, N, Operand, V, bf16, graph, i8, i16, i32, u8, u16

QUANTIZED = {i8: "qint8", i16: "qint16", i32: "qint32", u8: "quint8", u16: "quint16"}
BYTE, WORD = (-128, 127), (-(2**31), 2**31 - 1)


def quantized(op_type: str, count: int, *operands: Any, **attrs: Any) -> Case:
    """The first `count` operands are quantized."""

    def build(tf: Any, *inputs: Any) -> Any:
        raw_op = getattr(tf.raw_ops, op_type)
        arguments = [*(tf.bitcast(x, QUANTIZED[x.dtype.name]) for x in inputs[:count]), *inputs[count:]]
        result = raw_op(**dict(zip(raw_op.__wrapped__.__code__.co_varnames, arguments, strict=False)), **attrs)
        return tf.bitcast(result, result.dtype.name.removeprefix("q")) if result.dtype.is_quantized else result

    build.__name__ = op_type
    return graph(build, *operands)


def steps(*shape: int) -> tuple[Operand, Operand]:
    """Scales and zero points."""
    return F(*shape, lo=0.02, hi=0.4), N(*shape)


def within(limits: tuple[int, int], prefix: str = "", axis: int = -1) -> dict[str, int]:
    values = {"min_val": limits[0], "max_val": limits[1], "axis": axis}
    return {f"{prefix}quantization_{name}": value for name, value in values.items()}


def ranges() -> list[Case]:
    def integers(dt: str) -> Operand:
        return N(2, 3, 4, lo=0 if dt in (u8, u16) else -127, hi=127, dt=dt)

    return [
        *(
            quantized("Dequantize", 1, integers(dt), V(-1.3), V(2.9), mode=mode)
            for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
            for dt in QUANTIZED
        ),
        quantized("Dequantize", 1, integers(i8), F(3, hi=-1), F(3, lo=0), mode="SCALED", narrow_range=True, axis=1),
        quantized("Dequantize", 1, integers(u8), V(-1.3), V(2.9), dtype=bf16),
    ]


def elementwise() -> list[Case]:
    words = N(4, 3, lo=-9999, hi=9999)
    narrowing: dict[str, Any] = {"Tout": "qint8", **within(WORD, "input_"), **within((-100, 127), "output_")}
    per_axis: dict[str, Any] = {"Tout": "qint8", **within(BYTE, "input_", 1), **within(BYTE, "output_", 1)}

    def sum_of(*axes: int) -> dict[str, int]:
        return within(WORD, "lhs_", axes[0]) | within(WORD, "rhs_", axes[1]) | within(WORD, "output_", axes[2])

    return [
        quantized("UniformQuantize", 0, F(9, 3, lo=-20, hi=20), *steps(), Tout="qint8", **within((-100, 127))),
        quantized(
            "UniformQuantize", 0, V([[0.25, -0.25, 0.75]]), V([0.5] * 3), N(3), Tout="qint32", **within(WORD, axis=1)
        ),
        quantized("UniformDequantize", 1, N(4, 3, dt=i8), *steps(), Tout="float32", **within(BYTE)),
        quantized("UniformDequantize", 1, words, *steps(4), Tout="float32", **within(WORD, axis=0)),
        quantized("UniformRequantize", 1, N(9, 3, lo=-99, hi=99), *steps(), *steps(), **narrowing),
        quantized("UniformRequantize", 1, V([-3, -1, 1, 3], i32), V(0.5), V(0, i32), V(1.0), V(0, i32), **narrowing),
        quantized("UniformRequantize", 1, words, V(1e-12), N(), *steps(), **narrowing),
        quantized("UniformRequantize", 1, N(4, 3, dt=i8), *steps(3), *steps(3), **per_axis),
        quantized("UniformQuantizedClipByValue", 3, words, V(-999, i32), N(), *steps(), **within(WORD)),
        quantized("UniformQuantizedClipByValue", 3, words, N(3, hi=0), N(3, lo=1), *steps(3), **within(WORD, axis=1)),
        quantized("UniformQuantizedAdd", 2, words, N(), *steps(), *steps(), *steps(), **sum_of(-1, -1, -1)),
        quantized("UniformQuantizedAdd", 2, words, N(3), *steps(3), *steps(3), *steps(3), **sum_of(1, 0, 1)),
    ]


def products() -> list[Case]:
    def product(op_type: str, lhs: Operand, rhs: Operand, axes: tuple[int, int] = (-1, -1), **attrs: Any) -> Case:
        """There are 4 output features."""
        scales = [steps(), *(steps(4) if axis >= 0 else steps() for axis in axes)]
        limits = within(BYTE, "lhs_") | within(BYTE, "rhs_", axes[0]) | within(WORD, "output_", axes[1])
        operands = (lhs, rhs, *(part for pair in scales for part in pair))
        return quantized(op_type, 2, *operands, Tout="qint32", **limits, **attrs)

    def some(*shape: int) -> Operand:
        return N(*shape, lo=-128, hi=127, dt=i8)

    protos = importlib.import_module("tensorflow.core.util.quantization.uniform_quant_ops_attr_pb2")
    channels_last = protos.UniformQuantizedConvolutionDimensionNumbersAttr(
        input_feature_dimension=3,
        input_spatial_dimensions=[1, 2],
        kernel_input_feature_dimension=2,
        kernel_output_feature_dimension=3,
        kernel_spatial_dimensions=[0, 1],
        output_feature_dimension=3,
        output_spatial_dimensions=[1, 2],
    ).SerializeToString()
    conv = "UniformQuantizedConvolution"
    dilated: dict[str, Any] = {"window_strides": [2, 1], "lhs_dilation": [1, 2], "rhs_dilation": [2, 1]}
    return [
        *(product("UniformQuantizedDot", some(2, 5), some(5, 4), axes) for axes in ((-1, -1), (1, -1), (1, 1))),
        product(conv, some(2, 3, 5, 6), some(4, 3, 2, 3), padding="VALID"),
        product(conv, some(2, 3, 6, 5), some(4, 3, 2, 2), (0, 1), padding="SAME", **dilated),
        product(conv, some(2, 2, 5), some(4, 2, 2), padding="EXPLICIT", explicit_padding=[1, 2], batch_group_count=2),
        product(
            conv,
            some(1, 4, 5, 6),
            some(2, 2, 3, 4),
            (3, -1),
            padding="SAME",
            feature_group_count=2,
            dimension_numbers=channels_last,
        ),
    ]


def cases() -> list[Case]:
    return [*ranges(), *elementwise(), *products()]
