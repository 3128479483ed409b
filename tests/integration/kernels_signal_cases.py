"""Cases for image ops, Fourier transforms, linear algebra and random numbers."""

from typing import Any

from kernels_case import (
    INF,
    Case,
    F,
    K,
    N,
    Operand,
    P,
    V,
    bf16,
    c64,
    c128,
    f16,
    f32,
    f64,
    graph,
    i32,
    i64,
    op,
    u8,
    u32,
    u64,
)

SAMPLINGS: list[dict[str, Any]] = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def images() -> list[Case]:
    image, colours = F(2, 3, 4, 2), F(2, 3, 4, 3, lo=0, hi=1)
    sizes = ([6, 8], [5, 3], [1, 4], [3, 13], [3, 4])
    resizes = ("ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic")
    greys = V([[[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0], [0.2, 0.7, 0.7], [1, 0, 1]]])
    return [
        *(op(t, image, size, **sampling) for t in resizes for size in sizes for sampling in SAMPLINGS),
        *(op(t, N(1, 2, 3, 1, lo=0, hi=255, dt=u8), [3, 5]) for t in resizes),
        *(op("ResizeArea", F(1, 5, 7, 2), size, **sampling) for size in sizes for sampling in SAMPLINGS[:2]),
        *(op(t + "Grad", F(2, 5, 3, 2), image, **s) for t in ("ResizeBilinear", "ResizeBicubic") for s in SAMPLINGS),
        *(op("ResizeNearestNeighborGrad", F(2, 5, 3, 2), [3, 4], **sampling) for sampling in SAMPLINGS),
        *(op(t + "Grad", F(2, 3, n, 2), image) for t in ("ResizeBilinear", "ResizeBicubic") for n in (4, 7)),
        op("ResizeArea", image, [3, 2]),
        op("ResizeBilinearGrad", F(1, 4, 4, 1), F(1, 2, 2, 1, dt=f16)),
        op("ResizeNearestNeighbor", V([[[[1], [INF], [2]]]]), [2, 5]),
        op("ResizeBilinear", V([[[[1], [2], [3], [4], [INF]]]]), [1, 2]),
        *(op(t, x) for t in ("RGBToHSV", "HSVToRGB") for x in (colours, greys)),
        *(op("AdjustHue", x, delta) for x in (colours, greys, F(1, 9, 3)) for delta in (0.3, -0.8)),
        *(op("AdjustSaturation", x, scale) for x in (colours, greys, F(1, 9, 3)) for scale in (0.4, 3.0)),
        op("AdjustContrastv2", colours, 1.7),
        *crops(),
        *filters(),
    ]


def crops() -> list[Case]:
    image, owners = F(2, 6, 8, 2), V([1, 0, 1, 0], i32)
    boxes = V([[0, 0, 1, 1], [0.9, 0.7, 0.1, 0.2], [-0.27, 0.41, 0.63, 1.37], [0.31, 0.31, 0.31, 0.52]])
    sizes, methods = ([4, 7], [1, 3], [12, 1]), ("bilinear", "nearest")
    return [
        *(
            op("CropAndResize", image, boxes, owners, s, method=m, extrapolation_value=7.0)
            for s in sizes
            for m in methods
        ),
        op("CropAndResize", N(2, 3, 3, 1, lo=0, hi=255, dt=u8), boxes, owners, [2, 4]),
        op("CropAndResize", image, F(0, 4), N(0), [2, 2]),
        *(op("CropAndResizeGradImage", F(4, 4, 7, 2), boxes, owners, [2, 6, 8, 2], T=f32, method=m) for m in methods),
        *(op("CropAndResizeGradBoxes", F(4, *size, 2), image, boxes, owners) for size in sizes),
    ]


def filters() -> list[Case]:
    image, scale, shift = F(2, 9, 4, 2), V([0.43, 1.7]), V([0.3, -1.1])
    names = ("box", "triangle", "gaussian", "keyscubic", "mitchellcubic", "lanczos1", "lanczos3", "lanczos5")
    return [
        *(
            op("ScaleAndTranslate", image, [5, 7], scale, shift, kernel_type=k, antialias=a)
            for k in names
            for a in (False, True)
        ),
        op("ScaleAndTranslateGrad", F(2, 5, 7, 2), image, scale, shift),
        graph(lambda tf, x: tf.image.resize(x, [3, 8], "bicubic", antialias=True), N(1, 9, 4, 1, lo=0, hi=9, dt=u8)),
    ]


def transforms() -> list[Case]:
    suffixes = {"": [6], "2D": [3, 6], "3D": [2, 3, 6]}
    return [
        *(op(t + suffix, F(2, 2, 3, 4, dt=c64)) for t in ("FFT", "IFFT") for suffix in suffixes),
        *(op("RFFT" + suffix, F(2, 2, 4, 7), length) for suffix, length in suffixes.items()),
        *(
            op("IRFFT" + suffix, op("RFFT" + suffix, F(2, 2, 3, 6), length), length)
            for suffix, length in suffixes.items()
        ),
        op("FFT", F(5, dt=c128)),
        op("RFFT", F(2, 5, dt=f64), [5], Tcomplex=c128),
        op("IRFFT", op("RFFT", F(2, 9), [9]), [5]),
    ]


def positive_definite(*shape: int, dt: str = f32) -> Operand:
    def draw(rng: Any) -> Any:
        a = F(*shape[:-1], 3 * shape[-1], dt=dt).draw(rng)
        return a @ a.conj().swapaxes(-1, -2)

    return Operand(draw, dt)


def lower_factor(tf: Any, x: Any) -> Any:
    """Of a matrix that is not positive definite, TensorFlow writes only this triangle."""
    return tf.linalg.band_part(tf.linalg.cholesky(x), -1, 0)


def linear_algebra() -> list[Case]:
    flags = (False, True)
    matrices = (F(2, 4, 4, dt=f64), F(3, 3, dt=c128), V([[0, 2], [1, 0]]), F(1, 1), F(2, 0, 0))
    square = positive_definite(2, 3, 3, dt=c64)
    return [
        *(op("Cholesky", positive_definite(2, 4, 4, dt=dt)) for dt in (f32, f64, c64)),
        graph(lower_factor, V([[[1, 2], [2, 1]], [[4, 2], [2, 3]]])),
        *(op("MatrixTriangularSolve", square, F(2, 3, 2, dt=c64), lower=lo, adjoint=a) for lo in flags for a in flags),
        op("MatrixTriangularSolve", positive_definite(2, 1, 3, 3), F(4, 3, 2)),
        *(op(t, x) for t in ("MatrixInverse", "MatrixDeterminant", "LogMatrixDeterminant") for x in matrices),
        op("MatrixDeterminant", V([[0, 1, 2], [0, 3, 4], [0, 5, 7]])),
        op("MatrixInverse", F(3, 3, dt=c128), adjoint=True),
        *(op("MatrixSolve", F(2, 4, 4, dt=f64), F(2, 4, 3, dt=f64), adjoint=a) for a in flags),
        op("Lu", F(2, 4, 4, dt=f64)),
        *(op("Qr", F(*s, dt=f64), full_matrices=f) for s in ((2, 4, 3), (2, 4), (3, 3)) for f in flags),
        op("Qr", V([[0, 1], [0, 2]])),
        op("Qr", F(3, 2, dt=c128)),
        *spectra(),
    ]


# The signs of eigenvectors and singular vectors are arbitrary, so these give what they must multiply to.
def eigen_products(tf: Any, x: Any) -> list[Any]:
    e, v = tf.raw_ops.SelfAdjointEigV2(input=x)
    return [e, tf.matmul(v * e[..., None, :], v, adjoint_b=True), tf.matmul(v, v, adjoint_a=True)]


def singular_products(tf: Any, x: Any) -> list[Any]:
    s, u, v = tf.raw_ops.Svd(input=x)
    _, *full = tf.raw_ops.Svd(input=x, full_matrices=True)
    return [s, tf.matmul(u * s[..., None, :], v, adjoint_b=True), *(tf.matmul(w, w, adjoint_a=True) for w in full)]


def spectra() -> list[Case]:
    degenerate = (V([[1] * 4] * 4), V([[0, 0], [0, 0]]), V([[0, 1, 0], [1, 0, 0], [0, 0, 1]]))
    squares = (F(2, 5, 5), F(24, 24, dt=f64), F(2, 1, 4, 4, dt=c128), F(3, 3, dt=c64), F(1, 1), *degenerate)
    return [
        *(graph(eigen_products, x) for x in (*squares, F(0, 2, 2))),
        *(graph(singular_products, x) for x in (*squares, F(2, 7, 3), F(2, 6, dt=c128), F(40, 20), F(0, 3, 2))),
        op("SelfAdjointEigV2", F(4, 4, lo=1e25, hi=9e25), compute_v=False, fetch=1),
        op("Svd", F(3, 4, lo=1e25, hi=9e25), compute_uv=False, fetch=1),
    ]


def moments(op_type: str, *operands: Any, **attrs: Any) -> Case:
    """For ops whose bits are not defined: the mean and the deviation of many samples."""

    def build(tf: Any, samples: Any) -> Any:
        samples = tf.cast(samples, f32)
        return tf.reduce_mean(samples), tf.math.reduce_std(samples)

    build.__name__ = op_type + "_moments"
    return graph(build, op(op_type, *operands, **attrs), tol=0.04)


def random() -> list[Case]:
    seed, many = V([7, -3], i32), [20000]
    state = (V([2**63 + 5], u64), V([2**64 - 1, 9], u64), 1)
    floats = (f16, bf16, f32, f64)

    def dropout(tf: Any, x: Any, seed: Any) -> Any:
        return tf.nn.experimental.stateless_dropout(x, 0.4, seed)

    def shuffled(tf: Any, x: Any) -> Any:
        y = tf.random.shuffle(x)
        return tf.reduce_sum(y * y * y, 0), tf.reduce_any(x != y)

    return [
        *(op("StatelessRandomUniform", [3, 3], seed, dtype=dt, tol=0) for dt in floats),
        *(op("StatelessRandomUniformV2", [3, 3], *state, dtype=dt, tol=0) for dt in floats),
        *(op("StatelessRandomNormal", [3, 3], N(2, dt=i64), dtype=dt) for dt in floats),
        op("StatelessRandomNormalV2", K(N(0)), *state),
        op("StatelessRandomUniformV2", [0, 2], *state[:2], 3),
        *(op("StatelessRandomUniformInt", [7], seed, V(-5, dt), V(1000, dt)) for dt in (i32, i64)),
        *(op("StatelessRandomUniformIntV2", [7], *state, V(3, dt), V(2**31 - 1, dt)) for dt in (i32, i64)),
        *(op("StatelessRandomUniformFullInt", [5], seed, dtype=dt) for dt in (i32, u64)),
        *(op("StatelessRandomUniformFullIntV2", [5], *state, dtype=dt) for dt in (u32, i64)),
        op("StatelessRandomGetKeyCounter", seed),
        op("StatelessRandomGetKeyCounterAlg", seed),
        op("StatelessRandomGetAlg"),
        op("StatelessMultinomial", F(2, 5), 6, seed),
        op("StatelessMultinomial", V([[0, -INF, 1]]), 9, seed, output_dtype=i32),
        graph(dropout, F(4, 5), seed),
        moments("StatelessTruncatedNormal", many, seed),
        moments("StatelessTruncatedNormalV2", many, *state),
        *(moments(t, many, dtype=f32, seed=1) for t in ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")),
        moments("RandomUniformInt", many, -1, 3, seed=1),
        moments("Multinomial", P(1, 3), many[0], seed=1),
        graph(shuffled, N(30, 2)),
    ]


def cases() -> list[Case]:
    return images() + transforms() + linear_algebra() + random()
