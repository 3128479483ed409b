"""Rewrites polynomials.inc, the approximations behind special_functions.cc.

    python hlo/decompose/fit_polynomials.py

Each polynomial interpolates a function of u in [-1, 1] at the Chebyshev points.
"""

import decimal
import math
import pathlib
import textwrap
from collections.abc import Callable
from decimal import Decimal

decimal.getcontext().prec = 80
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459")


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """Sums positive terms, where ratio(k) is term k divided by the one before."""
    total, term, k = first, first, 1
    while term > total.scaleb(-60):
        term *= ratio(k)
        total += term
        k += 1
    return total


def erfc_correction(u: Decimal) -> Decimal:
    """log(erfc(x) / t) + x^2, where t = 2 / (2 + x) = (u + 1) / 2."""
    t = (u + 1) / 2
    x = 2 / t - 2
    if x < 4:
        scaled = (x * x).exp() - 2 / PI.sqrt() * series(x, lambda k: 2 * x * x / (2 * k + 1))
    else:
        fraction = x
        for k in range(400, 0, -1):
            fraction = x + k / (2 * fraction)
        scaled = 1 / (PI.sqrt() * fraction)
    return (scaled / t).ln()


def scaled_bessel(order: int, x: Decimal) -> Decimal:
    return (-x).exp() * series((x / 2) ** order, lambda k: x * x / (4 * k * (k + order)))


def bessel_near(order: int) -> Callable[[Decimal], Decimal]:
    """exp(-x) I(x) / x^order, where x = 4 (u + 1)."""
    return lambda u: scaled_bessel(order, 4 * (u + 1)) / (4 * (u + 1)) ** order


def bessel_far(order: int) -> Callable[[Decimal], Decimal]:
    """exp(-x) I(x) sqrt(x), where x = 16 / (u + 1)."""
    return lambda u: scaled_bessel(order, 16 / (u + 1)) * (16 / (u + 1)).sqrt()


def interpolate(function: Callable[[Decimal], Decimal], terms: int) -> list[float]:
    """The coefficients, highest power first."""
    points = [Decimal(math.cos(math.pi * (i + 0.5) / terms)) for i in range(terms)]
    differences = [function(point) for point in points]
    for level in range(1, terms):
        for i in reversed(range(level, terms)):
            differences[i] = (differences[i] - differences[i - 1]) / (points[i] - points[i - level])
    result: list[Decimal] = []
    for point, difference in zip(reversed(points), reversed(differences), strict=True):
        result = [a - point * b for a, b in zip([*result, difference], [Decimal(0), *result], strict=True)]
    return [float(coefficient) for coefficient in result]


def main() -> None:
    # The function, and the terms that single and double precision need.
    fits = {
        "Erfc": (erfc_correction, 11, 27),
        "BesselI0Near": (bessel_near(0), 18, 29),
        "BesselI0Far": (bessel_far(0), 6, 21),
        "BesselI1Near": (bessel_near(1), 18, 29),
        "BesselI1Far": (bessel_far(1), 6, 21),
    }
    lines = ["// Written by fit_polynomials.py, which defines the functions."]
    for name, (function, *sizes) in fits.items():
        for suffix, digits, terms in zip(("F32", "F64"), (9, 17), sizes, strict=True):
            values = ", ".join(f"{value:.{digits}g}" for value in interpolate(function, terms))
            lines += textwrap.wrap(f"constexpr double k{name}{suffix}[] = {{{values}}};", 80, subsequent_indent="    ")
    pathlib.Path(__file__).with_name("polynomials.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
