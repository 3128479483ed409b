// The elementwise functions, exact and approximate.

#include "hlo/decompose/special_functions.h"

#include "gtest/gtest.h"
#include "hlo/decompose/decompose_testing.h"
#include "hlo/decompose/elementwise.h"
#include "hlo/decompose/incomplete_functions.h"

namespace hlopipe {
namespace {

using FunctionsTest = DecomposeTest;

TEST_F(FunctionsTest, ExactOnes) {
  EXPECT_EXACTLY(FloorDiv(K("s32[3] {7,-7,-8}"), K("s32[] 2")),
                 "s32[3] {3,-4,-4}");
  EXPECT_EXACTLY(FloorMod(K("f32[2] {7,-7}"), K("f32[2] {-2,2}")),
                 "f32[2] {-1,1}");
  EXPECT_EXACTLY(
      NextAfter(K("f8e4m3fnuz[2] {-0.0009765625,1}"), K("f8e4m3fnuz[2] {1,2}")),
      "f8e4m3fnuz[2] {0,1.125}");
  EXPECT_EXACTLY(NextAfter(K("bf16[3] {256,256,1}"), K("bf16[3] {inf,0,nan}")),
                 "bf16[3] {258,255,nan}");
  EXPECT_EXACTLY(TotalOrderKey(K("f16[4] {-inf,-0.0,0,inf}")),
                 "s16[4] {-31745,-1,0,31744}");
  EXPECT_REFUSED(TotalOrderKey(K("s32[] 1")), "sign and magnitude");
}

TEST_F(FunctionsTest, HaveTheirKnownValues) {
  const auto half = [&] { return K("f64[] 0.5"); };
  constexpr double kDigits = 1e-13;
  EXPECT_CLOSE(ArcSin(half()), "f64[] 0.5235987755982989", kDigits);
  EXPECT_CLOSE(ArcCos(K("c128[] (2,0)")), "c128[] (0,-1.3169578969248166)",
               kDigits);
  EXPECT_CLOSE(ArTanh(half()), "f64[] 0.5493061443340548", kDigits);
  EXPECT_CLOSE(ArcTan(K("c128[2] {(0,1),(-inf,2)}")),
               "c128[2] {(0,inf),(-1.5707963267948966,0)}", kDigits);
  EXPECT_CLOSE(HyperbolicSin(half()), "f64[] 0.5210953054937474", kDigits);
  EXPECT_CLOSE(Erfc(half()), "f64[] 0.4795001221869535", kDigits);
  EXPECT_CLOSE(Erfinv(K("f64[3] {0.5,-1,2}")),
               "f64[3] {0.4769362762044699,-inf,nan}", kDigits);
  EXPECT_CLOSE(Ndtri(K("f64[] 0.975")), "f64[] 1.959963984540054", kDigits);
  EXPECT_CLOSE(BesselI0e(K("f64[] 1")), "f64[] 0.46575960759364043", kDigits);
  EXPECT_CLOSE(Lgamma(half()), "f64[] 0.5723649429247001", kDigits);
  EXPECT_CLOSE(Digamma(K("f64[] 1")), "f64[] -0.5772156649015329", kDigits);
  EXPECT_CLOSE(Zeta(K("f64[] 2"), K("f64[] 1")), "f64[] 1.6449340668482264",
               kDigits);
  EXPECT_CLOSE(Polygamma(K("f64[] 1"), half()), "f64[] 4.934802200544679",
               kDigits);
}

// P(1, x) = 1 - exp(-x), and I_x(2, 1) = x^2.
TEST_F(FunctionsTest, IncompleteOnesConvergeOnBothSides) {
  EXPECT_CLOSE(Igamma(K("f64[3] {1,1,-1}"), K("f64[3] {0.5,3,0}")),
               "f64[3] {0.3934693402873666,0.950212931632136,0}", 1e-13);
  EXPECT_CLOSE(Igammac(K("f32[2] {1,-1}"), K("f32[2] {3,1}")),
               "f32[2] {0.04978707,nan}", 1e-6);
  EXPECT_CLOSE(
      Betainc(K("f64[2] {2,2}"), K("f64[2] {1,1}"), K("f64[2] {0.1,0.9}")),
      "f64[2] {0.01,0.81}", 1e-13);
}

TEST_F(FunctionsTest, RoundANarrowFloatOnce) {
  EXPECT_EXACTLY(Lgamma(K("bf16[] 0.5")), "bf16[] 0.5723649");
  EXPECT_EXACTLY(Igamma(K("f16[] 1"), K("f16[] 3")), "f16[] 0.9502129");
}

TEST_F(FunctionsTest, RefuseOtherOperands) {
  EXPECT_REFUSED(Erfinv(K("s32[] 0")), "erfinv takes floats, not s32[]");
  EXPECT_REFUSED(Lgamma(K("c64[] (1,0)")), "lgamma takes floats, not c64[]");
  EXPECT_REFUSED(Igamma(K("f32[] 1"), K("f32[1] {1}")), "of one shape");
}

}  // namespace
}  // namespace hlopipe
