"""What kernels_sweep_test.py leaves out, and why.

A run is named `TABLE.OP.NUMBER VARIANT FEEDS`, as in `nn.MaxPool.1 float16 nans in x0`. The variant is `given`, an
element type, `emptyN`, or `OP.ATTRIBUTE=otherN`. Elementwise ops are in the table `grid`.

The differences that a user may meet are also in docs/lowering.md, under "Values".
"""

import re
from collections.abc import Callable
from typing import Any

from kernels_running import np

NOT_FINITE = "(infinities|nans)"

# Patterns of the runs that cannot be made.
IMPOSSIBLE = {
    "The case is about control flow, lists or random numbers, and its feeds steer it": [
        r"^(classic|compiled|list|random|table)\.",
        r"\.(Stateless\w+|\w+_moments|dropout|shuffled)\.",
        r"value\.(functional|frames|optional|effects|tensor_lists|tensor_arrays|stack)\.",
    ],
    "The module in the node fixes its types and its attributes": [
        r"xla\.XlaCallModule\.",
    ],
    "The case calls a function, which the sweep does not copy": [
        r"xla\.tiles_of_a_variable\.",
    ],
    "TensorFlow crashes": [
        rf"CropAndResizeGrad\w+\..* {NOT_FINITE} in x[12]",
    ],
    "The slice ends outside the array, so its size depends on the feed": [
        r"strided_slice\.1[45] .* (strays|extremes)",
    ],
}

# Patterns of the runs that are not compared.
RUNS = {
    "TensorFlow returns memory that it did not write": [
        r"Empty\.init=",
        r"(Conv2D|DepthwiseConv2dNative)_gradients\.1 empty[167]",
        r"FusedBatchNorm(V\d)?\.1 (empty|\w+\.is_training=)",  # In the outputs that are scratch space.
        r"RFFT(\dD)?\.1 empty",
        rf"Cholesky\..* (ties|zeros|{NOT_FINITE})",  # Above the diagonal; `lower_factor` has the rest.
    ],
    "Any order or sign is right": [
        r"TopKV2\.sorted=",
        r"(eigen|singular)_products\.1 BatchMatMulV2\.adj_",
    ],
    "TensorFlow contradicts its own documentation": [
        r"Round\.1 int",  # It gives zeros; tf.round does not call the kernel on integers.
        r"Cast\.complex64_truncated float64",  # It clears bits of the exponent.
        r"_FusedMatMul\.1 empty4",  # It drops the bias.
        r"DepthwiseConv2dNativeBackprop\w+\.dilations=",  # It ignores them.
        r"nn\.MaxPool\.1 MaxPool\.strides=",  # It ignores those in space when it pools channels.
    ],
    "The shapes do not fit, which TensorFlow does not check and hlopipe refuses": [
        r"(TensorStridedSliceUpdate\.1 empty5|ResourceStridedSliceAssign\.1 empty4)",
        r"(ResizeNearestNeighborGrad|ScaleAndTranslateGrad)\.1 empty",
        r"UniformQuantizedConvolution\.1 empty",
        r"(Conv2D\w*|DepthwiseConv2dNative_gradients|Dilation2D)\.1 empty[23]",
        r"AvgPool(3D)?Grad\.padding=|ResourceGather\.batch_dims=",
    ],
    "hlopipe refuses the attribute": [
        r"TridiagonalSolve\.perturb_singular=",
    ],
    "TensorFlow overflows an int32, which C++ leaves undefined": [
        r"(quantized\.Uniform\w+|DataFormatDimMap)\..* extremes",
        r"Dequantize\.13 given extremes",
        rf"UniformQuantize\..* (ties|zeros|{NOT_FINITE})",
        rf"Uniform(Requantize|Quantized\w+)\..* {NOT_FINITE}",
    ],
    "The axis is out of range, which TensorFlow does not check": [
        r"DataFormatDimMap\..* strays",
    ],
    "TensorFlow does not check the index, and reads a row of another batch": [
        r"ResourceGather\.2 given strays",
    ],
    "The factorization fails, and where TensorFlow gives NaN for real numbers it gives 0 for complex ones": [
        r"lower_factor\.1 complex",
        r"TridiagonalSolve\.(1 complex\d+|(6|8|10) given) zeros",
        r"(Svd\.1 complex\d+|singular_products\.(1 complex\d+|(3|4|10) given)) nans",
    ],
    "The maxima that the gradient is given are those of other windows": [
        r"MaxPool(3D)?GradGrad\.ksize=|MaxPool3D\.strides=",
    ],
    "TensorFlow sorts by `<`, which C++ leaves undefined for NaN": [
        r"(TopKV2|NthElement)\..* nans",
    ],
    "Whether TensorFlow's maximum keeps a NaN depends on its place among the numbers; hlopipe's always does": [
        r"\.(Unsorted)?Segment(Max|Min)\..* nans",
        r"(CumulativeLogsumexp|RGBToHSV|MaxPool3D_gradients|nn\.MaxPool\.1)\b.* nans",
        r"QuantizeAndDequantizeV(2\.1|4\.1|3\.range_given=)\D.* nans",  # Those that find the range.
    ],
    "TensorFlow converts a NaN to an integer, which C++ leaves undefined": [
        rf"Adjust(Hue|Saturation)\..* {NOT_FINITE}",
        rf"ScaleAndTranslate\w*\..* {NOT_FINITE} in x[23]",
    ],
    "Both give results that are not finite, but how far those spread depends on the algorithm": [
        rf"DepthwiseConv2dNative_gradients\.[56] given {NOT_FINITE} in x1",
        rf"(LRN|LRN_gradients|ScaleAndTranslateGrad)\..* {NOT_FINITE} in x0",
        rf"(lower_factor|Qr|eigen_products)\..* {NOT_FINITE}",
        r"(Lu|MatrixSolve|IRFFT)\..* infinities",
        rf"TridiagonalSolve\..* {NOT_FINITE}",
    ],
    "The matrix is singular, so the result is rounding noise or not unique": [
        r"(MatrixSolve|TridiagonalSolve|Qr)\..* ties",
    ],
    "TensorFlow rounds each partial sum, in an order of its own, and loses more than the tolerance": [
        r"(Conv[23]D|DepthwiseConv2dNative)_gradients\.1 b?float16",
    ],
    "The result is an f64, but has only the precision of the weights, which are f32": [
        r"CropAndResizeGradImage\.T=other1",
    ],
    "Huge pixels cancel, and leave only their rounding errors": [
        r"(ResizeArea|CropAndResize)\..* extremes in x0",
    ],
}

# Patterns of the runs in which the sign of a zero is not compared.
SIGNS_OF_ZEROS = {
    "Which of two zeros is TensorFlow's maximum depends on their order, and on their type": [
        r"\.(Maximum|Minimum|Relu6?|Max|Min|NthElement|RGBToHSV|AdjustHue|AdjustSaturation|Dilation2D)\.",
        r"(Segment|Scatter|ScatterNd)(Max|Min)\.|MaxPool|QuantizeAndDequantize",
    ],
    "The sign of a sum of zeros depends on the order of the terms, and on whether it starts from +0": [
        r"(Segment(Sum|Mean|SqrtN)|AccumulateNV2|batch_norm|BatchMatMul\w*|Einsum|IRFFT\w*|ResizeBicubic)\.",
        r"\.(Lu|Qr|Tridiagonal\w+|IgammaGradA|RandomGammaGrad|SelfAdjointEigV2|eigen_products|singular_products)\.",
    ],
    "TensorFlow keeps the sign of x in some types, and not in others": [
        r"Xlog1py",
    ],
}


def fits(x: Any, dtype: str) -> Any:
    """Narrow integers are made from an int32."""
    limits = np.iinfo(dtype if np.iinfo(dtype).bits >= 32 else "int32")
    return (x.real > limits.min - 1.0) & (x.real < limits.max + 1.0)


def is_huge(x: Any) -> Any:
    return np.isfinite(x) & (np.abs(x) > 1e30)


# For elementwise ops: the operands that are left out.
OPERANDS: dict[str, Callable[..., Any]] = {
    # C++ leaves undefined the conversion of a float that the integer type cannot hold, and processors differ.
    **{
        rf"Cast\.{dtype}(_truncated)? (b?float|complex)": lambda x, dtype=dtype: ~fits(x, dtype)
        for dtype in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
    },
    # C++ leaves a complex 0 to the power of 0 to the library.
    r"Pow\.1 complex": lambda x, y: (x == 0) & (y == 0),
    # The function is near 0.5 there, and TensorFlow overflows to 0, 1 or NaN.
    r"Igammac?\.": lambda a, x: is_huge(a) & (a == x),
}


def any_of(table: dict[str, list[str]]) -> re.Pattern[str]:
    return re.compile("|".join(pattern for patterns in table.values() for pattern in patterns))


IMPOSSIBLE_RUN, EXEMPT_RUN, ANY_SIGN = any_of(IMPOSSIBLE), any_of(RUNS), any_of(SIGNS_OF_ZEROS)


def cannot_run(run: str) -> bool:
    return IMPOSSIBLE_RUN.search(run) is not None


def is_exempt(run: str) -> bool:
    return EXEMPT_RUN.search(run) is not None


def signs_of_zeros_count(run: str) -> bool:
    return ANY_SIGN.search(run) is None


def without_exempt(run: str, operands: list[Any]) -> list[Any]:
    for pattern, is_left_out in OPERANDS.items():
        if re.search(pattern, run):
            kept = ~is_left_out(*(x if x.dtype.kind == "c" else x.astype(np.float64) for x in operands))
            operands = [x[kept] for x in operands]
    return operands
