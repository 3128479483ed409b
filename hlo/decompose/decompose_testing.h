// The fixture of this library's tests: it builds an expression of constants,
// verifies it, and evaluates it.

#ifndef HLOPIPE_HLO_DECOMPOSE_DECOMPOSE_TESTING_H_
#define HLOPIPE_HLO_DECOMPOSE_DECOMPOSE_TESTING_H_

#include <cmath>
#include <complex>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {

class DecomposeTest : public testing::Test {
 protected:
  // A constant, as HLO text writes it.
  XlaOp K(std::string_view text) {
    return ConstantLiteral(builder_, ParseLiteral(text).value());
  }

  absl::StatusOr<Literal> Evaluate(absl::FunctionRef<XlaOp()> make) {
    XlaBuilder builder("test");
    builder_ = &builder;
    const XlaOp root = make();
    builder_ = nullptr;
    HLOPIPE_ASSIGN_OR_RETURN(const auto module, builder.BuildModule(root));
    HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
    return EvaluateModule(*module, {});
  }

  // Elements may be off by tolerance * (1 + |expected|).
  void Check(absl::FunctionRef<XlaOp()> make, std::string_view text,
             double tolerance) {
    ASSERT_OK_AND_ASSIGN(const Literal actual, Evaluate(make));
    ASSERT_OK_AND_ASSIGN(const Literal expected, ParseLiteral(text));
    ASSERT_EQ(actual.type(), expected.type());
    ASSERT_EQ(actual.dims(), expected.dims());
    for (int64_t i = 0; i < expected.element_count(); ++i) {
      const std::complex<double> x = actual.GetComplex(i);
      const std::complex<double> y = expected.GetComplex(i);
      const bool both_nan = std::isnan(x.real()) && std::isnan(y.real());
      const bool close = std::isfinite(y.real()) &&
                         std::abs(x - y) <= tolerance * (1 + std::abs(y));
      EXPECT_TRUE(x == y || both_nan || close)
          << "element " << i << " is " << x << ", not " << y;
    }
  }

  XlaBuilder* builder_ = nullptr;
};

#define EXPECT_CLOSE(expression, expected, tolerance)       \
  do {                                                      \
    SCOPED_TRACE(#expression);                              \
    Check([&] { return expression; }, expected, tolerance); \
  } while (false)
#define EXPECT_EXACTLY(expression, expected) \
  EXPECT_CLOSE(expression, expected, 0)
#define EXPECT_REFUSED(expression, words) \
  EXPECT_ERROR(Evaluate([&] { return expression; }), words)

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_DECOMPOSE_TESTING_H_
