// The fixture of this folder's tests.

#ifndef HLOPIPE_PASSES_EXPAND_MATH_MATH_TESTING_H_
#define HLOPIPE_PASSES_EXPAND_MATH_MATH_TESTING_H_

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/arguments.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/text/parser.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {

class MathTest : public testing::Test {
 protected:
  using Number = std::complex<double>;

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  // In [-1, 1).
  double Fraction() { return std::ldexp(random_() >> 11, -52) - 1; }
  // Sometimes empty.
  DimVector RandomBatch() {
    return OneOf<DimVector>({{}, {}, {1}, {3}, {2, 2}, {2, 1}, {2, 0}});
  }

  static std::string ShapeText(ElementType type, Dims batch, Dims inner = {}) {
    return absl::StrCat(type, "[", absl::StrJoin(batch, ","),
                        batch.empty() || inner.empty() ? "" : ",",
                        absl::StrJoin(inner, ","), "]");
  }
  static double EpsilonOf(ElementType type) {
    return std::ldexp(1.0, -Info(ComponentType(type)).mantissa_bits);
  }

  // Runs `passes` under the contract on an entry that ends in the instruction
  // to expand, which must then be gone.
  void Expand(std::string_view passes, std::string_view body) {
    const std::string tagged =
        absl::StrCat(body, ", frontend_attributes={k=\"v\"}");
    original_ =
        ParseModule(absl::StrCat("ENTRY main {\n", tagged, "\n}")).value();
    // Its random arguments suit neither a factorization nor a bound in ulps.
    run_ = RunPasses(passes, tagged, {.compare_values = false});
    ASSERT_TRUE(run_.changed);
    using enum Opcode;
    for (const Opcode gone : {original_->entry()->root()->opcode(), kGather,
                              kScatter, kSort, kConvolution, kReduceWindow})
      EXPECT_EQ(run_.module->Count(gone), 0) << Name(gone);
    EXPECT_LT(run_.module->instruction_count(), 1000);
  }

  // `set` gives each real number of a parameter its value.
  template <typename Set>
  std::vector<Literal> Arguments(Set set) {
    return MakeArguments(original_->entry(),
                         [&](Shape shape) { return GenerateArray(shape, set); })
        .value();
  }
  std::vector<Literal> Fractions() {
    return Arguments(
        [&](Literal& parts, int64_t i) { parts.SetDouble(i, Fraction()); });
  }

  Literal Before(absl::Span<const Literal> arguments) const {
    return EvaluateModule(*original_, arguments).value();
  }
  Literal After(absl::Span<const Literal> arguments) const {
    return EvaluateModule(*run_.module, arguments).value();
  }

  // Within `tolerance` of the largest number wanted, and NaN where that is.
  static void ExpectNear(const Literal& want, const Literal& got,
                         double tolerance) {
    ASSERT_EQ(want.dims(), got.dims());
    double largest = 0;
    for (int64_t i = 0; i < want.element_count(); ++i)
      largest = std::fmax(largest, std::abs(want.GetComplex(i)));
    for (int64_t i = 0; i < want.element_count(); ++i) {
      const Number a = want.GetComplex(i), b = got.GetComplex(i);
      ASSERT_TRUE(std::isnan(a.real()) ? std::isnan(b.real())
                                       : std::abs(a - b) <= tolerance * largest)
          << "element " << i << " is " << b << ", not " << a;
    }
  }

  std::mt19937_64 random_{19};
  std::unique_ptr<Module> original_;
  PassRun run_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_MATH_MATH_TESTING_H_
