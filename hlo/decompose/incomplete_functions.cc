#include "hlo/decompose/incomplete_functions.h"

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/special_functions.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

// The number of terms that matter grows with the root of the parameters.
constexpr double kMaxTerms = 10000;

struct Step {
  std::vector<XlaOp> values;  // Those that change, which come first.
  XlaOp relative_change;
};

// Takes steps 1, 2, ... for each element where `wanted` holds, until they no
// longer change it. Returns the first of the values.
XlaOp Converge(std::string_view name, XlaOp wanted, XlaOps values,
               absl::FunctionRef<Step(XlaOp n, XlaOps values)> take) {
  enum { kCount, kActive, kValues };
  std::vector<XlaOp> initial = {ScalarLike(values[0], 1), wanted};
  initial.insert(initial.end(), values.begin(), values.end());
  return WhileLoopHelper(
      [](XlaOps state, XlaBuilder*) {
        return Le(state[kCount], kMaxTerms) & AnyOf(state[kActive]);
      },
      [&](XlaOps state, XlaBuilder*) {
        const Step step = take(state[kCount], state.subspan(kValues));
        std::vector<XlaOp> next(state.begin(), state.end());
        next[kCount] = state[kCount] + 1;
        next[kActive] = state[kActive] & Gt(Abs(step.relative_change),
                                            Epsilon(state[kCount].type()));
        for (size_t i = 0; i < step.values.size(); ++i)
          next[kValues + i] =
              Select(state[kActive], step.values[i], state[kValues + i]);
        return next;
      },
      initial, name, wanted.builder())[kValues];
}

struct Term {
  XlaOp numerator;
  XlaOp denominator;
};

// head + n1 / (d1 + n2 / (d2 + ...)), by Lentz's method.
XlaOp ContinuedFraction(std::string_view name, XlaOp wanted, XlaOp head,
                        XlaOps parameters,
                        Term (*term_of)(XlaOp n, XlaOps parameters)) {
  const auto nonzero = [](XlaOp x) { return Select(Eq(x, 0), 1e-30, x); };
  std::vector<XlaOp> values = {head, head, ZerosLike(head)};
  values.insert(values.end(), parameters.begin(), parameters.end());
  return Converge(name, wanted, values, [&](XlaOp n, XlaOps state) -> Step {
    const auto [numerator, denominator] = term_of(n, state.subspan(3));
    const XlaOp c = nonzero(denominator + numerator / state[1]);
    const XlaOp d = 1 / nonzero(denominator + numerator * state[2]);
    const XlaOp factor = c * d;
    return {{state[0] * factor, c, d}, factor - 1};
  });
}

// The sum of x^n / ((a + 1) ... (a + n)) over n = 0, 1, ...
XlaOp LowerGammaSeries(XlaOp wanted, XlaOp a, XlaOp x) {
  const XlaOp one = FullLike(x, 1);
  return Converge("igamma_series", wanted, {one, one, a, x},
                  [](XlaOp n, XlaOps state) -> Step {
                    const XlaOp term = state[1] * state[3] / (state[2] + n);
                    const XlaOp sum = state[0] + term;
                    return {{sum, term}, term / sum};
                  });
}

// Legendre's fraction. The parameters are a and its head, x - a + 1.
Term UpperGammaTerm(XlaOp n, XlaOps parameters) {
  return {(parameters[0] - n) * n, parameters[1] + n * 2};
}

// Computes the tail that converges quickly, and the other as its complement.
XlaOp GammaTail(XlaOp a, XlaOp x, bool upper) {
  const XlaOp is_defined = Gt(a, 0) & Ge(x, 0);
  const XlaOp is_far = Gt(x, Max(a, 1));
  const XlaOp head = x - a + 1;
  const XlaOp scale = Exp(a * Log(x) - x - Lgamma(a));
  const XlaOp tail =
      Select(is_far,
             scale / ContinuedFraction("igamma_fraction", is_defined & is_far,
                                       head, {a, head}, UpperGammaTerm),
             scale / a * LowerGammaSeries(is_defined & ~is_far, a, x));
  const XlaOp near = Select(IsInf(x) | IsInf(a), 0, tail);
  const XlaOp is_wanted = upper ? is_far | IsInf(x) : ~is_far;
  return Select(is_defined, Select(is_wanted, near, 1 - near), kNan);
}

// The derivative of x^a / gamma(a + 1) * LowerGammaSeries by `a`, without that
// factor. `slope` is the derivative of the logarithm of the latest term.
XlaOp LowerGammaSlope(XlaOp wanted, XlaOp a, XlaOp x) {
  enum { kSum, kTerm, kSlope, kA, kX };
  const XlaOp first = Log(x) - Digamma(a + 1);
  return Converge("igamma_series_slope", wanted,
                  {first, FullLike(x, 1), first, a, x},
                  [](XlaOp n, XlaOps state) -> Step {
                    const XlaOp inverse = 1 / (state[kA] + n);
                    const XlaOp term = state[kTerm] * state[kX] * inverse;
                    const XlaOp slope = state[kSlope] - inverse;
                    const XlaOp sum = state[kSum] + term * slope;
                    return {{sum, term, slope}, term * (Abs(slope) + 1) / sum};
                  });
}

// The derivative of x^a / gamma(a) / Legendre's fraction by `a`, without the
// factor before the fraction. Lentz's method carries the derivatives along.
XlaOp UpperGammaSlope(XlaOp wanted, XlaOp a, XlaOp x) {
  enum { kResult, kFraction, kSlope, kC, kDc, kD, kDd, kA, kHead };
  const XlaOp head = x - a + 1;
  const XlaOp first = Log(x) - Digamma(a) + 1 / head;
  const XlaOp zero = ZerosLike(x);
  return Converge(
      "igamma_fraction_slope", wanted,
      {first / head, head, first, head, FullLike(x, -1), zero, zero, a, head},
      [](XlaOp n, XlaOps state) -> Step {
        const auto [numerator, denominator] =
            UpperGammaTerm(n, state.subspan(kA));
        const XlaOp ratio = numerator / state[kC];
        const XlaOp c = denominator + ratio;
        const XlaOp dc = (n - ratio * state[kDc]) / state[kC] - 1;
        const XlaOp d = 1 / (denominator + numerator * state[kD]);
        const XlaOp log_dd = (1 - n * state[kD] - numerator * state[kDd]) * d;
        const XlaOp fraction = state[kFraction] * c * d;
        const XlaOp change = dc / c + log_dd;
        const XlaOp slope = state[kSlope] - change;
        return {{slope / fraction, fraction, slope, c, dc, d, log_dd * d},
                (Abs(c * d - 1) + Abs(change / slope)) / 4};
      });
}

// Where TensorFlow takes both derivatives to be 0.
XlaOp IsAtAnEnd(XlaOp a, XlaOp x) {
  return Eq(x, 0) | (Gt(a, 0) & Gt(x, 0) & IsInf(a + x));
}

XlaOp GammaSampleSlope(XlaOp a, XlaOp x) {
  const XlaOp is_defined = Gt(a, 0) & Gt(x, 0);
  const XlaOp is_far = Gt(x, Max(a, 1));
  const XlaOp slope = Select(is_far, UpperGammaSlope(is_defined & is_far, a, x),
                             -LowerGammaSlope(is_defined & ~is_far, a, x) / a);
  return Select(is_defined, slope * x, kNan);
}

// Didonato and Morris's fraction. The parameters are a, b, x and
// a * (1 - x) - b * x + 1.
Term BetaTerm(XlaOp n, XlaOps parameters) {
  const XlaOp a = parameters[0];
  const XlaOp b = parameters[1];
  const XlaOp x = parameters[2];
  const XlaOp ratio = x / (a + (n * 2 - 1));
  const XlaOp shared = (b - n) * n * ratio;
  return {
      (a + (n - 1)) * (a + b + (n - 1)) * ratio * shared,
      shared + n + (a + n) * (parameters[3] + (2 - x) * n) / (a + (n * 2 + 1))};
}

// The fraction converges quickly left of the mean, and
// I_x(a, b) = 1 - I_(1-x)(b, a).
XlaOp BetaRatio(XlaOp a, XlaOp b, XlaOp x) {
  const XlaOp is_defined = Gt(a, 0) & Gt(b, 0) & Ge(x, 0) & Le(x, 1);
  const XlaOp scale =
      Exp(a * Log(x) + b * Log1p(-x) + Lgamma(a + b) - Lgamma(a) - Lgamma(b));
  const XlaOp mirrored = Gt(x, (a + 1) / (a + b + 2));
  const XlaOp p = Select(mirrored, b, a);
  const XlaOp gap = NegateIf(mirrored, a * (1 - x) - b * x) + 1;
  const XlaOp tail =
      scale / ContinuedFraction(
                  "betainc_fraction", is_defined, p * gap / (p + 1),
                  {p, Select(mirrored, a, b), Select(mirrored, 1 - x, x), gap},
                  BetaTerm);
  const XlaOp at_end = (Eq(x, 0) | Eq(x, 1)) & ~Le(a, 0) & ~Le(b, 0);
  return Select(at_end, Abs(x),
                Select(is_defined, Select(mirrored, 1 - tail, tail), kNan));
}

}  // namespace

XlaOp Igamma(XlaOp a, XlaOp x) {
  return ApplyWidened("igamma", Domain::kReal, {a, x}, [](XlaOps wide) {
    return Select(Eq(wide[1], 0), 0,
                  GammaTail(wide[0], wide[1], /*upper=*/false));
  });
}

XlaOp Igammac(XlaOp a, XlaOp x) {
  return ApplyWidened("igammac", Domain::kReal, {a, x}, [](XlaOps wide) {
    return GammaTail(wide[0], wide[1], /*upper=*/true);
  });
}

XlaOp IgammaGradA(XlaOp a, XlaOp x) {
  return ApplyWidened("igamma_grad_a", Domain::kReal, {a, x}, [](XlaOps wide) {
    const XlaOp a = wide[0];
    const XlaOp x = wide[1];
    const XlaOp density = Exp((a - 1) * Log(x) - x - Lgamma(a));
    return Select(IsAtAnEnd(a, x), 0, -density * GammaSampleSlope(a, x));
  });
}

XlaOp RandomGammaGrad(XlaOp a, XlaOp x) {
  return ApplyWidened("random_gamma_grad", Domain::kReal, {a, x},
                      [](XlaOps wide) {
                        return Select(IsAtAnEnd(wide[0], wide[1]), 0,
                                      GammaSampleSlope(wide[0], wide[1]));
                      });
}

XlaOp Betainc(XlaOp a, XlaOp b, XlaOp x) {
  return ApplyWidened("betainc", Domain::kReal, {a, b, x}, [](XlaOps wide) {
    return BetaRatio(wide[0], wide[1], wide[2]);
  });
}

}  // namespace hlopipe
