"""Cases for elementwise math, activations, reductions and scans."""

from kernels_case import (
    INF,
    NAN,
    B,
    Case,
    F,
    K,
    N,
    P,
    U,
    V,
    bf16,
    c64,
    c128,
    f16,
    f32,
    f64,
    i8,
    i16,
    i32,
    i64,
    op,
    u8,
    u16,
    u32,
    u64,
)

EDGES = [0.0, -0.0, 1e-6, -1e-6, 0.5, -0.5, 1, -1, 2.5, -3.5, 9, -9, 30, -30, 100, -100, 1e20, -1e20, INF, -INF, NAN]
SPECIALS = [0.0, 1.5, INF, -INF, NAN, -2.0]
COLUMN = [[value] for value in SPECIALS]
NUMERATORS = [7, -7, 7, -7, 6, -6, 0, 1, -1, 120, -128]
DENOMINATORS = [2, 2, -2, -2, 3, 3, -5, 4, 4, -100, 127]


def unary() -> list[Case]:
    real = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cosh Erf Erfc Exp Expm1 Floor Inv IsFinite IsInf IsNan Log Log1p
        Neg Reciprocal Rint Round Rsqrt Sigmoid Sign Sinh Sqrt Square Tanh Elu Selu Softplus Softsign Relu Relu6
        LeakyRelu"""
    analytic = (
        "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Exp Expm1 Log Log1p Neg Reciprocal Rsqrt Sigmoid Sign Sin Sinh"
    )
    return [
        *(op(t, V(EDGES)) for t in real.split()),
        *(
            op(t, U(8, dt=dt))
            for t in ["Asin", "Atan", "Erfc", "Elu", "Selu", "Sigmoid", "Softplus", "Tan"]
            for dt in (f16, bf16, f64)
        ),
        *(op(t, F(6, dt=c64)) for t in f"{analytic} Sqrt Square Tan Tanh Real Imag Angle Conj ComplexAbs".split()),
        *(op(t, F(9, lo=-20, hi=20)) for t in ("Sin", "Cos", "Tan")),
        *(op(t, N(9, dt=dt)) for t in ["Abs", "Neg", "Sign", "Square", "Invert", "Relu", "Relu6"] for dt in (i8, i64)),
        *(op("PopulationCount", N(9, lo=-120, hi=120, dt=dt)) for dt in (i8, u16, i64)),
        op("Relu", N(4, lo=0, dt=u8)),
        op("Relu", F(0, 3)),
        op("LeakyRelu", F(9), alpha=1.5),
        op("LeakyRelu", F(9, dt=f16), alpha=-0.5),
        op("ComplexAbs", F(3, dt=c128), Tout=f64),
        op("LogicalNot", B(6)),
        op("Bucketize", V([-5, 0, 0.5, 1, 10, 11]), boundaries=[0.0, 1.0, 10.0]),
        op("Bucketize", N(2, 4), boundaries=[-2.5, 3.5]),
        op("Bucketize", F(2), boundaries=[]),
    ]


def special() -> list[Case]:
    poles = [0.0, -1, -2, 1, 2, 0.5, -0.5, -2.5, 1e-4, -1e-4, 50, 1e10, -20.25, INF, NAN]
    chances = [0.0, 1e-20, 1e-6, 0.01, 0.3, 0.5, 0.9, 0.9999, 1, 1.5, -0.1]
    return [
        *(op(t, V(poles, dt)) for t in ("Lgamma", "Digamma") for dt in (f32, f64)),
        *(op(t, P(6, dt=f16)) for t in ("Lgamma", "Digamma")),
        *(op("Ndtri", V(chances, dt)) for dt in (f32, f64)),
        *(op("Erfinv", V([-1, -0.999, -0.4, 0, 1e-3, 0.7, 0.99, 1, 2], dt)) for dt in (f32, f64)),
        *(
            op(t, V([0, 0.1, -1, 3, -7.9, 8.1, 15, -40, 500], dt))
            for t in ("BesselI0e", "BesselI1e")
            for dt in (f32, f64)
        ),
        *(op("Log", op("Erfc", V([-3, 0.2, 0.9, 1.1, 2, 3, 5, 9], dt))) for dt in (f32, f64)),
        op("Log", op("Erfc", V([12, 25], f64))),
        op("Log", op("Softplus", V([-80, -20, -10]))),
        *(op("Zeta", F(3, 1, lo=1.1, hi=6, dt=dt), P(4, dt=dt)) for dt in (f32, f64)),
        op("Zeta", V([1, 0.5, 2, 2, 2.5, 3]), V([1, 1, -1, -1.5, -1.5, 40])),
        *(
            op(t, F(40, lo=0.01, hi=hi, dt=dt), F(40, lo=0, hi=hi, dt=dt))
            for t in ("Igamma", "Igammac")
            for hi, dt in ((3, f32), (20, f32), (3, f64), (500, f64))
        ),
        *(op(t, V([[-1], [0], [2], [NAN]]), V([-1, 0, 1, 90, INF, NAN])) for t in ("Igamma", "Igammac")),
        op("Log", op("Igammac", V([2, 0.5], f64), V([200, 50], f64))),
        *(
            op("Betainc", F(40, lo=0.01, hi=hi, dt=dt), F(40, lo=0.01, hi=hi, dt=dt), F(40, lo=0, hi=1, dt=dt))
            for hi, dt in ((5, f32), (3, f64), (300, f64))
        ),
        op("Betainc", V([2, 2, 2, 2, 0, NAN]), 3.0, V([0, 1, -1, 2, 0.5, 0.5])),
        *(op("Polygamma", V([[0], [1], [2], [5]], dt), P(4, dt=dt)) for dt in (f32, f64)),
    ]


def casts() -> list[Case]:
    types = ["bool", u8, i16, i64, u32, f16, bf16, f64, c64]
    return [
        *(op("Cast", F(6, lo=0, hi=9), DstT=dt) for dt in types),
        *(op("Cast", N(6, lo=0, hi=3, dt=dt), DstT=f32) for dt in types),
        op("Cast", V(SPECIALS), DstT="bool"),
        op("Cast", V([0, 1j, 2], c64), DstT="bool"),
        op("Cast", F(4, dt=c128), DstT=c64),
        op("Cast", F(4, dt=c64), DstT=i32),
        op("Cast", N(8, lo=-900, hi=900, dt=i64), DstT=i8),
        op("Cast", F(32), DstT=bf16, Truncate=True, tol=0),
        op("Cast", V(SPECIALS, f64), DstT=f32, Truncate=True, tol=0),
        op("Cast", F(32, dt=f64), DstT=f32, Truncate=True, tol=0),
        op("Bitcast", F(2, 3), type=u32),
        op("Bitcast", F(2, 3), type=u8),
        op("Bitcast", N(3, 4, dt=i16), type=i64),
        op("Bitcast", F(3, dt=c64), type=f32),
        op("Bitcast", F(3, dt=c128), type=i32),
        op("Bitcast", F(3, 2), type=c64),
        op("Bitcast", F(3, dt=f64), type=c64, tol=0),
    ]


def binary() -> list[Case]:
    arithmetic = "Add AddV2 Sub Mul RealDiv Div DivNoNan MulNoNan Xdivy Xlogy Xlog1py SquaredDifference Pow"
    comparisons = "Equal NotEqual Less LessEqual Greater GreaterEqual"
    divisions = "FloorDiv FloorMod Div TruncateDiv TruncateMod Mod"
    others = "Maximum Minimum Atan2 NextAfter FloorDiv FloorMod Mod"
    return [
        *(op(t, V(COLUMN), V(SPECIALS)) for t in f"{arithmetic} {comparisons} {others}".split()),
        *(op(t, F(2, 1, 3, dt=c64), F(2, 1, dt=c64)) for t in arithmetic.split()),
        *(op(t, V(NUMERATORS, dt), V(DENOMINATORS, dt)) for t in divisions.split() for dt in (i32, i64, f32, f64)),
        *(op(t, V(NUMERATORS, i8), V(DENOMINATORS, i8)) for t in ("FloorDiv", "FloorMod", "TruncateDiv")),
        *(op(t, N(6, lo=0, hi=255, dt=u8), N(6, lo=1, dt=u8)) for t in ("FloorDiv", "FloorMod", "Less", "Maximum")),
        *(op(t, F(6, dt=f16), P(6, dt=f16)) for t in ("FloorDiv", "FloorMod", "Xlogy", "DivNoNan")),
        *(op(t, B(4, 1), B(6)) for t in ("LogicalAnd", "LogicalOr", "Equal")),
        *(op(t, N(3, 4, dt=i16), N(4, dt=i16)) for t in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")),
        *(
            op(t, N(9, lo=-99, dt=dt), N(9, lo=0, hi=70, dt=dt))
            for t in ("LeftShift", "RightShift")
            for dt in (i8, u64)
        ),
        op("LeftShift", V([1, 1], i32), V([-3, 31], i32)),
        op("NextAfter", F(8, dt=f64), F(8, dt=f64), tol=0),
        op("NextAfter", F(8), 0.0, tol=0),
        op("Pow", N(8, lo=-4, hi=4), N(8, lo=0, hi=5)),
        op("Pow", F(3, 4), [2.0, 3.0, 0.0, 1.0]),
        op("AddV2", F(0, 3), F(1, 3)),
        op("Sub", F(), F(2, 1)),
        op("Equal", F(2), F(3), incompatible_shape_error=False),
        op("NotEqual", F(2), F(3), incompatible_shape_error=False),
        op("ApproximateEqual", F(9), F(9), tolerance=1.0),
        op("Complex", F(2, 1), F(3)),
        op("AddN", (F(2, 3), F(2, 3), F(2, 3))),
        op("AddN", (N(2),)),
        op("AddN", (F(4, dt=f16), F(4, dt=f16), F(4, dt=f16))),
        op("AccumulateNV2", (F(3), F(3)), shape=[3]),
        op("Cross", F(2, 4, 3), F(2, 4, 3)),
        op("Select", B(3, 4), F(3, 4), F(3, 4)),
        op("Select", B(3), N(3, 3, 2), N(3, 3, 2)),
        op("Select", B(), F(3), F(3)),
        op("SelectV2", B(3, 1), F(4), F()),
        op("SelectV2", B(), F(2, 1), F(3)),
        op("SelectV2", B(2, 3), B(), B()),
        op("ClipByValue", V(SPECIALS), -0.5, 1.0),
        op("ClipByValue", N(3, 4), N(3, 4, hi=0), 3),
        op("ClipByValue", F(6), 1.0, -1.0),
        op("ClipByValue", F(9, dt=c64), V(-1 - 0.5j, c64), P(9, dt=c64)),
    ]


def gradients() -> list[Case]:
    activations = "ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad"
    analytic = "SigmoidGrad TanhGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad"
    return [
        *(op(t, F(9), V([-100, -1, -0.1, 0, 0.1, 3, 6, 7, 100])) for t in activations.split()),
        *(op(t, F(6, dt=f16), F(6, dt=f16)) for t in activations.split()),
        *(op(t, P(6, dt=dt), F(6, dt=dt)) for t in analytic.split() for dt in (f32, c64)),
        op("ReluGrad", N(6), N(6)),
        op("LeakyReluGrad", F(6), F(6), alpha=2.0),
    ]


def reductions() -> list[Case]:
    numeric = ["Sum", "Mean", "Max", "Min", "Prod", "EuclideanNorm"]
    scans = ("Cumsum", "Cumprod", "CumulativeLogsumexp")
    flags = (False, True)
    return [
        *(op(t, F(2, 3, 4), [-1, 0], keep_dims=True) for t in numeric),
        *(op(t, N(3, 4, dt=dt), K(V(1, i64))) for t in numeric for dt in (i32, i64)),
        *(op(t, F(3, 0), [1]) for t in numeric),
        *(op(t, F(2, 3), K(N(0))) for t in numeric),
        *(op(t, V([[1, NAN], [2, -INF]]), 1) for t in numeric),
        *(op(t, U(3, 5, dt=bf16), 1) for t in numeric),
        *(op(t, F(3, 4, dt=c64), 0) for t in ("Sum", "Mean", "Prod", "EuclideanNorm")),
        op("Mean", N(2, 9, lo=100, hi=120, dt=i8), 1),
        op("Mean", N(2, 300, lo=200, hi=255, dt=u8), 1),
        op("Mean", F(2, 3000, lo=50, hi=60, dt=f16), 1, jit=True),
        op("Sum", P(3000, dt=bf16), 0),
        op("Max", N(2, 0, dt=i8), 1),
        op("Sum", F(), K(N(0))),
        op("All", B(8, 3, p=0.8), [1]),
        op("Any", B(3, 8, p=0.2), [-2], keep_dims=True),
        *(op(t, B(2, 0), 1) for t in ("All", "Any")),
        *(op(t, x, -2) for t in ("ArgMax", "ArgMin") for x in (N(2, 6, 3, lo=0, hi=2), F(4, 3, dt=f16), B(4, 5))),
        *(op(t, V([[-INF] * 3, [INF] * 3, [1, NAN, 2], [NAN, 2, 1]]), 1) for t in ("ArgMax", "ArgMin")),
        op("ArgMax", F(3, 5), K(V(0, i64)), output_type=i32),
        op("ArgMax", F(0, 5), 1),
        *(op(t, F(3, 5), -1, exclusive=e, reverse=r) for t in scans for e in flags for r in flags),
        *(op("Cumsum", x, 0) for x in (N(4, 2, dt=i64), F(4, dt=c64), F(0, 2), F(9, dt=bf16))),
        op("Cumsum", F(1, 2), 0, exclusive=True),
        op("CumulativeLogsumexp", V([-INF, -INF, 1000, 1001, -5]), 0),
        *(op("L2Loss", x) for x in (F(3, 4), F(5, dt=f16), F())),
    ]


def cases() -> list[Case]:
    return unary() + special() + casts() + binary() + gradients() + reductions()
