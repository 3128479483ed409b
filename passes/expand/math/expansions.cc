#include "passes/expand/math/expansions.h"

#include <string_view>
#include <utility>
#include <vector>

#include "passes/core/registry.h"
#include "passes/core/rules.h"
#include "passes/expand/math/families.h"

namespace hlopipe {
namespace math_expansions {
namespace {

template <Rule (*kRule)()>
std::vector<Rule> Only() {
  return {kRule()};
}

template <Rule (*kRule)(), std::vector<Rule> (*kCalls)()>
std::vector<Rule> WithCalls() {
  std::vector<Rule> rules = kCalls();
  rules.push_back(kRule());
  return rules;
}

struct Family {
  std::string_view pass;
  std::string_view summary;
  std::vector<Rule> (*rules)();
};

constexpr Family kFamilies[] = {
    {"cholesky_expander", "Turns Cholesky factorizations into blocked loops.",
     WithCalls<CholeskyExpansion, CholeskyCallExpansions>},
    {"eigh_expander", "Turns calls of eigh into Jacobi's rotations.",
     EighCallExpansions},
    {"exact-function-expander",
     "Spells out sign, rounding, popcnt and the like, exactly.",
     ExactFunctionExpansions},
    {"fft-expander", "Turns Fourier transforms into stages of small dots.",
     Only<FftExpansion>},
    {"lu-expander", "Turns calls of LU factorizations into loops.",
     LuCallExpansions},
    {"qr_expander", "Turns calls of QR into Householder's reflections.",
     QrCallExpansions},
    {"reduce-precision-expander", "Spells out reduce-precision on the bits.",
     Only<ReducePrecisionExpansion>},
    {"rng-bit-generator-expander",
     "Spells out Philox and ThreeFry in 32-bit integers.",
     Only<RngBitGeneratorExpansion>},
    {"rng-expander", "Draws rng's numbers from a rng-bit-generator.",
     Only<RngExpansion>},
    {"special-function-expander",
     "Spells out erf, tanh and the like in exp, log, sine and cosine.",
     SpecialFunctionExpansions},
    {"stochastic_convert_decomposer",
     "Spells out stochastic conversions to integers.",
     Only<StochasticConvertExpansion>},
    {"svd-expander", "Turns calls of the SVD into Jacobi's rotations.",
     SvdCallExpansions},
    {"triangular_solve_expander", "Turns triangular solves into blocked loops.",
     WithCalls<TriangularSolveExpansion, TriangularSolveCallExpansions>},
};

}  // namespace
}  // namespace math_expansions

std::vector<Rule> MathExpansions() {
  std::vector<Rule> all;
  for (const auto& family : math_expansions::kFamilies) {
    for (Rule& rule : family.rules()) all.push_back(std::move(rule));
  }
  return all;
}

void RegisterMathExpanders(PassRegistry& registry) {
  for (const auto& family : math_expansions::kFamilies) {
    registry.Add(family.pass, family.summary, /*options=*/{},
                 [&family](const PassOptionValues&) {
                   return MakeRulePass(family.pass, family.rules());
                 });
  }
}

}  // namespace hlopipe
