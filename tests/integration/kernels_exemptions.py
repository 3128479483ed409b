"""What kernels_sweep_test.py leaves out, and why.

A run is named `TABLE.OP.NUMBER VARIANT FEEDS`, as in `nn.MaxPool.2 float16 nans in x0`. The variant is `given`, an
element type, or `emptyN`. Elementwise ops are in the table `grid`.
"""

import re
from collections.abc import Callable
from typing import Any

from kernels_running import np

NOT_FINITE = "(infinities|nans)"

# Patterns of the runs that cannot be made.
IMPOSSIBLE = {
    "There is no kernel of arrays to sweep": [
        r"^(classic|list|random)\.",
        r"\.(Stateless\w+|\w+_moments|dropout|shuffled)\.",
        r"value\.(functional|frames|optional|effects|tensor_lists|tensor_arrays|stack)\.",
    ],
    "TensorFlow crashes": [
        rf"CropAndResizeGrad\w+\..* {NOT_FINITE} in x[12]",
    ],
}

# Patterns of the runs that are not compared.
RUNS = {
    "TensorFlow returns memory that it did not write": [
        r"(Conv2D|DepthwiseConv2dNative)_gradients\.\d+ empty[167]",
        r"FusedBatchNorm(V\d)?\.\d+ empty",
        r"RFFT(\dD)?\.\d+ empty",
    ],
    "TensorFlow contradicts its own documentation": [
        r"Round\.1 int",  # It gives zeros; tf.round does not call the kernel on integers.
        r"Cast\.complex64_truncated float64",  # It clears bits of the exponent.
        r"_FusedMatMul\.\d+ empty4",  # It drops the bias.
    ],
    "The input is malformed, and TensorFlow skips its checks because something is empty; hlopipe refuses it": [
        r"(StridedSliceUpdate|StridedSliceAssign|ResizeNearestNeighborGrad|ScaleAndTranslateGrad)\.\d+ empty",
        r"(Conv2D\w*|DepthwiseConv2dNative_gradients|Dilation2D)\.\d+ empty[23]",
    ],
    "TensorFlow sorts by `<`, which C++ leaves undefined for NaN": [
        r"(TopKV2|NthElement)\..* nans",
    ],
    "Whether TensorFlow's maximum keeps a NaN depends on its place in a vector register or in the order of the work": [
        r"\.(Unsorted)?Segment(Max|Min)\..* nans",
        r"(CumulativeLogsumexp|RGBToHSV|QuantizeAndDequantizeV[24])\..* nans",
        r"MaxPool\.2 .* nans",
    ],
    "TensorFlow converts a NaN to an integer, which C++ leaves undefined": [
        rf"Adjust(Hue|Saturation)\..* {NOT_FINITE}",
        rf"FakeQuant.* {NOT_FINITE} in x[12]",
        rf"ScaleAndTranslate\w*\..* {NOT_FINITE} in x[123]",
    ],
    "Which results meet a number that is not finite, times zero, depends on the algorithm": [
        rf"(Conv2D_gradients\..* {NOT_FINITE} in x1|Conv2DBackpropInput\..* {NOT_FINITE} in x0)",
        rf"(LRN|LRN_gradients|ScaleAndTranslateGrad)\..* {NOT_FINITE}",
        rf"Resize(Bilinear|Bicubic)\.1[012] .* {NOT_FINITE}",
        rf"(Cholesky|Lu|Qr|MatrixSolve|LogMatrixDeterminant|eigen_products|IRFFT)\..* {NOT_FINITE}",
        r"(FusedBatchNormGrad\w*|batch_norm)\.\d+ empty",
    ],
    "The matrix is singular, so the result is rounding noise or not unique": [
        r"(MatrixSolve|Qr)\..* ties",
    ],
    "TensorFlow rounds each partial sum, in an order of its own, and loses more than the tolerance": [
        r"(Conv[23]D|DepthwiseConv2dNative)_gradients\.\d+ b?float16",
        r"ResizeArea\..* extremes",
    ],
    "The slice ends outside the array, so its size is not known at compile time": [
        r"strided_slice\.1[45] .* (strays|extremes)",
    ],
}

# Patterns of the runs in which the sign of a zero is not compared.
SIGNS_OF_ZEROS = {
    "Which of two zeros is the maximum differs between TensorFlow's types and its vector and scalar code": [
        r"\.(Maximum|Minimum|Relu6?|Max|Min|NthElement|RGBToHSV|AdjustHue|AdjustSaturation|Dilation2D)\.",
        r"(Segment|Scatter|ScatterNd)(Max|Min)\.|MaxPool",
    ],
    "The sign of a sum of zeros depends on the order of the terms, and on whether it starts from +0": [
        r"(Segment(Sum|Mean|SqrtN)|AccumulateNV2|BatchMatMul\w*|Einsum|IRFFT\w*|ResizeBicubic)\.",
        r"\.(Lu|Qr|SelfAdjointEigV2|eigen_products|singular_products)\.",
    ],
    "TensorFlow's vector code keeps the sign of x, and its scalar code does not": [
        r"Xlog1py",
    ],
}


def fits(x: Any, dtype: str) -> Any:
    return (x.real > np.iinfo(dtype).min - 1.0) & (x.real < np.iinfo(dtype).max + 1.0)


def is_huge(x: Any) -> Any:
    return np.isfinite(x) & (np.abs(x) > 1e30)


# For elementwise ops: the operands that are left out.
OPERANDS: dict[str, Callable[..., Any]] = {
    # C++ leaves undefined the conversion of a float that the integer type cannot hold.
    **{
        rf"Cast\.{dtype}(_truncated)? (b?float|complex)": lambda x, dtype=dtype: ~fits(x, dtype)
        for dtype in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
    },
    # C++ leaves a complex 0 to the power of 0 to the library.
    r"Pow\.1 complex": lambda x, y: (x == 0) & (y == 0),
    # Terms of the series overflow, so no digit of TensorFlow's result is right.
    r"Igammac?\.": lambda a, x: is_huge(a) & is_huge(x),
    r"Polygamma\.": lambda n, x: is_huge(n),
    r"Betainc\.": lambda a, b, x: (is_huge(a) | is_huge(b)) & (x != 0) & (x != 1),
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
