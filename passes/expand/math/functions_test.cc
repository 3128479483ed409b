// The elementwise expansions, and those of random numbers.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/eval/closeness.h"
#include "passes/expand/math/math_testing.h"

namespace hlopipe {
namespace {

using enum ElementType;

constexpr double kInf = std::numeric_limits<double>::infinity();
// Each of these expands all that it makes, so the end shows there is no cycle.
constexpr std::string_view kExact = "exact-function-expander";
constexpr std::string_view kAll =
    "fix(special-function-expander,exact-function-expander)";

class FunctionsTest : public MathTest {
 protected:
  // Any bits, small numbers, and those at which functions are special.
  std::vector<Literal> Awkward() {
    return Arguments([&](Literal& parts, int64_t i) {
      if (!IsFloat(parts.type())) {
        const auto bits = static_cast<int64_t>(random_());
        return parts.SetInt(i, parts.type() == kPred
                                   ? bits & 1
                                   : bits >> OneOf({0, 0, 32, 56, 60, 62}));
      }
      const int reach = Info(parts.type()).exponent_bias;
      const int exponent =
          static_cast<int>(random_() % (2 * reach + 4)) - reach - 2;
      parts.SetDouble(
          i, OneOf({Fraction(), Fraction() * 4, Fraction() * 100,
                    std::round(Fraction() * 12) / 2,
                    std::ldexp(Fraction(), exponent),
                    OneOf({std::nan(""), kInf, -kInf, 0., -0., 1., -1.})}));
    });
  }

  static std::string Applied(std::string_view opcode, int arity,
                             ElementType type, ElementType result, Dims dims) {
    std::string body, operands;
    for (int i = 0; i < arity; ++i) {
      absl::SubstituteAndAppend(&body, "x$0 = $1 parameter($0)\n", i,
                                ShapeText(type, dims));
      absl::StrAppend(&operands, i > 0 ? ", x" : "x", i);
    }
    return absl::StrCat(body, "ROOT y = ", ShapeText(result, dims), " ", opcode,
                        "(", operands, ")");
  }

  void ExpectExact(std::string_view passes, const std::string& body) {
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand(passes, body));
    const std::vector<Literal> arguments = Awkward();
    EXPECT_OK(
        CheckClose(Before(arguments), After(arguments), Closeness::kExact));
  }

  void ExpectExact(std::string_view opcodes, int arity,
                   std::initializer_list<ElementType> types) {
    for (const std::string_view opcode : absl::StrSplit(opcodes, ' ')) {
      for (const ElementType type : types) {
        ExpectExact(opcode == "power" ? kAll : kExact,
                    Applied(opcode, arity, type,
                            opcode == "is-finite" ? kPred : type, {300}));
      }
    }
  }

  // Zeros, infinities and NaNs must be the very same.
  void ExpectWithinUlps(std::string_view opcode, int arity, ElementType type,
                        double ulps) {
    const ElementType result = opcode == "abs" ? ComponentType(type) : type;
    const std::string body = Applied(opcode, arity, type, result, {2, 400});
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand(kAll, body));
    const std::vector<Literal> arguments =
        IsComplex(type) ? Arguments([&](Literal& parts, int64_t i) {
          parts.SetDouble(i, Fraction() * OneOf({1e-3, 1., 1., 3.}));
        })
                        : Awkward();
    const Literal want = Before(arguments), got = After(arguments);
    const double least_normal =
        std::ldexp(1.0, 1 - Info(ComponentType(type)).exponent_bias);
    for (int64_t i = 0; i < want.element_count(); ++i) {
      const Number a = want.GetComplex(i), b = got.GetComplex(i);
      const double size = std::abs(a);
      // The error of an exponent is magnified.
      const double slack =
          opcode == "power" && size > 0 ? 1 + std::abs(std::log(size)) : 1;
      const bool is_close =
          std::isfinite(size) &&
          std::abs(a - b) <= ulps * slack * EpsilonOf(type) * size +
                                 (size < least_normal ? least_normal : 0);
      const bool same_sign =
          IsComplex(type) || std::signbit(a.real()) == std::signbit(b.real());
      ASSERT_TRUE(std::isnan(size) ? std::isnan(b.real())
                                   : same_sign && (a == b || is_close))
          << b << ", not " << a << ", at " << arguments.front().GetComplex(i)
          << " and " << arguments.back().GetComplex(i);
    }
  }
};

TEST_F(FunctionsTest, IntegersAreExact) {
  const auto types = {kS4, kS8, kU8, kU16, kS32, kU32, kS64, kU64};
  ExpectExact("not popcnt count-leading-zeros negate", 1, types);
  ExpectExact("abs sign", 1, {kS4, kS32, kS64});
  ExpectExact("xor shift-right-arithmetic mulhi remainder power", 2, types);
  ExpectExact("maximum minimum", 2, {kPred, kS8, kU64});
  ExpectExact("clamp", 3, {kS32});
  ExpectExact("not", 1, {kPred});
  ExpectExact("xor", 2, {kPred});
}

TEST_F(FunctionsTest, FloatsAreExact) {
  const auto types = {kF8E4M3FN, kBF16, kF16, kF32, kF64};
  ExpectExact("real imag negate abs sign is-finite floor ceil", 1, types);
  ExpectExact("round-nearest-afz round-nearest-even", 1, types);
  ExpectExact("maximum minimum remainder", 2, types);
  ExpectExact("clamp", 3, types);
  ExpectExact("negate", 1, {kC64});
}

TEST_F(FunctionsTest, TakesScalarsEmptyArraysAndMixedPrecisions) {
  for (const DimVector& dims : {DimVector{}, DimVector{3, 0}}) {
    ExpectExact(kExact, Applied("remainder", 2, kF32, kF32, dims));
    ExpectExact(kAll, Applied("power", 2, kS32, kS32, dims));
  }
  ExpectExact(kExact,
              "x = bf16[9] parameter(0) y = f64[9] parameter(1) "
              "ROOT z = f64[9] maximum(x, y)");
  ExpectExact(kExact,
              "x = f32[9] parameter(0) b = f32[] parameter(1) "
              "t = f32[] parameter(2) ROOT z = f32[9] clamp(b, x, t)");
}

TEST_F(FunctionsTest, SpecialFunctionsAreWithinAFewUlps) {
  for (const ElementType type : {kBF16, kF16, kF32, kF64, kC64, kC128}) {
    const double ulps = BitWidth(type) < 32 ? 1 : IsComplex(type) ? 16 : 6;
    for (const std::string_view opcode :
         {"sqrt", "rsqrt", "exponential-minus-one", "log-plus-one", "tanh",
          "tan", "cbrt", "cosh", "sinh", "acos", "asin", "acosh", "asinh",
          "atanh"})
      ExpectWithinUlps(opcode, 1, type, ulps);
    ExpectWithinUlps("power", 2, type, 8 * ulps);
    if (IsFloat(type)) {
      ExpectWithinUlps("erf", 1, type, ulps);
      ExpectWithinUlps("atan2", 2, type, ulps);
    } else {
      ExpectWithinUlps("abs", 1, type, ulps);
      ExpectWithinUlps("sign", 1, type, ulps);
      ExpectWithinUlps("atan2", 2, type, 1e4);
    }
  }
}

TEST_F(FunctionsTest, WholePowersAreExact) {
  Expand(kAll, Applied("power", 2, kF32, kF32, {4}));
  const Literal got = After({Literal::Vector<float>({2, -3, 10, 2}),
                             Literal::Vector<float>({100, 5, 4, -3})});
  EXPECT_OK(CheckClose(Literal::Vector<float>({0x1p100, -243, 1e4, 0.125}), got,
                       Closeness::kExact));
}

TEST_F(FunctionsTest, ReducePrecisionIsExact) {
  for (const ElementType type :
       {kF4E2M1FN, kF8E3M4, kF8E4M3FN, kF8E4M3FNUZ, kF8E5M2, kF8E8M0FNU, kBF16,
        kF16, kF32, kF64}) {
    for (int i = 0; i < 8; ++i) {
      ExpectExact(
          "reduce-precision-expander",
          absl::StrCat(Applied("reduce-precision", 1, type, type, {300}),
                       ", exponent_bits=", OneOf({1, 2, 4, 5, 8, 11}),
                       ", mantissa_bits=", OneOf({0, 1, 3, 7, 10, 23})));
    }
  }
}

TEST_F(FunctionsTest, StochasticConvertIsExact) {
  for (const ElementType from : {kF8E5M2, kBF16, kF16, kF32, kF64}) {
    for (const ElementType to : {kS4, kS8, kU8, kS32, kS64}) {
      ExpectExact(
          "stochastic_convert_decomposer",
          absl::Substitute("x = $0[300] parameter(0) r = u$1[300] parameter(1) "
                           "ROOT y = $2[300] stochastic-convert(x, r)",
                           Name(from), BitWidth(from), Name(to)));
    }
  }
}

TEST_F(FunctionsTest, RandomBitsAreThoseOfTheEvaluator) {
  for (int i = 0; i < 80; ++i) {
    const std::string_view algorithm =
        OneOf({"three_fry", "three_fry", "philox", "default"});
    const int size = algorithm == "three_fry" ? 2 : OneOf({2, 3});
    const std::string bits = ShapeText(
        OneOf({kU8, kS16, kBF16, kU32, kU32, kF32, kU64, kF64}), RandomBatch(),
        OneOf<DimVector>({{}, {7}, {3, 5}, {5, 4, 3}}));
    ExpectExact(
        "rng-bit-generator-expander",
        absl::Substitute(
            "s = u64[$0] parameter(0) ROOT y = $1 rng-bit-generator(s), "
            "algorithm=rng_$2",
            size,
            i % 8 == 0 ? bits : absl::StrCat("(u64[", size, "], ", bits, ")"),
            algorithm));
  }
}

// The second draw shows that the state moves on as it did.
TEST_F(FunctionsTest, RngDrawsWhatTheEvaluatorDoes) {
  for (const ElementType type : {kPred, kS8, kS32, kU64, kBF16, kF32, kF64}) {
    for (const std::string_view distribution : {"uniform", "normal"}) {
      if (distribution == "normal" && !IsFloat(type)) continue;
      const std::string body = absl::Substitute(
          "a = $0[] parameter(0) b = $0[] parameter(1) "
          "x = $1 rng(a, b), distribution=rng_$2 "
          "ROOT y = $0[5,9] rng(a, b), distribution=rng_$2",
          Name(type), ShapeText(type, RandomBatch()), distribution);
      SCOPED_TRACE(body);
      Expand("rng-expander,rng-bit-generator-expander", body);
      const std::vector<Literal> bounds = {
          Literal::FromInt(type, IsSigned(type) ? -70 : 0),
          Literal::FromInt(type, type == kPred ? 1 : 100)};
      EXPECT_OK(CheckClose(Before(bounds), After(bounds), Closeness::kByArray));
    }
  }
}

TEST_F(FunctionsTest, StrictNumericsAllowOnlyExactExpansions) {
  const PassRun run = RunPasses(
      kAll, "x = f32[4] parameter(0) c = f32[4] ceil(x) ROOT t = f32[4] tan(c)",
      {.numerics = Numerics::kStrict});
  EXPECT_EQ(run.module->Count(Opcode::kCeil), 0);
  EXPECT_EQ(run.module->Count(Opcode::kTan), 1);
}

TEST_F(FunctionsTest, EveryPartInherits) {
  EXPECT_EQ(RunPasses("special-function-expander", R"(
              x = f32[4] parameter(0)
              ROOT t = f32[4] tan(x), frontend_attributes={k="v"})")
                .expression(),
            R"(divide{k="v"}(sine{k="v"}(x), cosine{k="v"}(x)))");
}

}  // namespace
}  // namespace hlopipe
