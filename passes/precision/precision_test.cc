#include <string>
#include <string_view>

#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

TEST(Bf16Normalization, WidensArithmeticBitForBitAndLeavesMovement) {
  const PassRun run = RunPasses("float-normalization-bf16", R"(
    x = bf16[4] parameter(0)
    r = bf16[4] reverse(x), dimensions={0}
    ROOT y = bf16[4] multiply(x, r), frontend_attributes={k="v"})",
                                {.numerics = Numerics::kStrict});
  EXPECT_EQ(
      run.expression(),
      R"(convert{k="v"}(multiply{k="v"}(convert{k="v"}(x), convert{k="v"}(reverse(x)))))");
}

TEST(Bf16Normalization, KeepsEveryBitOfEveryValue) {
  constexpr std::string_view kAllValues = R"(ENTRY main {
    i = u16[65536] iota(), iota_dimension=0
    square = u16[65536] multiply(i, i)
    j = u16[65536] add(square, i)
    x = bf16[65536] bitcast-convert(i)
    y = bf16[65536] bitcast-convert(j)
    r = bf16[65536] $0($1) })";
  int widened = 0;
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    if (!IsElementwise(opcode)) continue;
    for (std::string_view operands : {"x", "x, y"}) {
      const std::string hlo = absl::Substitute(kAllValues, opcode, operands);
      const auto module = ParseModule(hlo);
      if (!module.ok() || !VerifyModule(**module).ok()) continue;
      SCOPED_TRACE(hlo);
      widened += RunPasses("float-normalization-bf16", hlo,
                           {.numerics = Numerics::kStrict})
                     .changed;
    }
  }
  EXPECT_GT(widened, 30);
}

TEST(Bf16Normalization, WidensDotsAndTuplesOfResults) {
  EXPECT_EQ(RunPasses("float-normalization-bf16",
                      "x = bf16[4] parameter(0) ROOT y = f32[] dot(x, x), "
                      "lhs_contracting_dims={0}, rhs_contracting_dims={0}")
                .expression(),
            "dot(convert(x), convert(x))");
  EXPECT_TRUE(RunPasses("float-normalization-bf16", R"(
    x = bf16[4,2] parameter(0)
    s = bf16[2] parameter(1)
    ROOT y = (bf16[4,2], bf16[2], bf16[2]) batch-norm-training(x, s, s), epsilon=1, feature_index=1)")
                  .rules.contains("widen-sums"));
}

TEST(FloatConversionSimplifier, SkipsANarrowingConversionOnlyOnRequest) {
  constexpr std::string_view kRoundTrip =
      "x = f32[4] parameter(0) n = bf16[4] convert(x) ROOT w = f32[4] "
      "convert(n)";
  EXPECT_EQ(RunPasses("simplify-fp-conversions", kRoundTrip).expression(), "x");
  EXPECT_FALSE(RunPasses("simplify-fp-conversions", kRoundTrip,
                         {.numerics = Numerics::kStrict})
                   .changed);
  EXPECT_FALSE(RunPasses("default", kRoundTrip).changed);
  EXPECT_FALSE(RunPasses("simplify-fp-conversions",
                         "x = f32[4] parameter(0) n = s8[4] convert(x) ROOT w "
                         "= f32[4] convert(n)")
                   .changed);
}

}  // namespace
}  // namespace hlopipe
