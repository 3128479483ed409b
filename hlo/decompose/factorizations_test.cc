#include "hlo/decompose/factorizations.h"

#include "gtest/gtest.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/decompose_testing.h"
#include "hlo/decompose/einsum.h"
#include "hlo/decompose/jacobi.h"
#include "hlo/decompose/matrices.h"

namespace hlopipe {
namespace {

using FactorizationsTest = DecomposeTest;

XlaOp Times(XlaOp a, XlaOp b) { return Einsum("...ij,...jk->...ik", {a, b}); }

TEST_F(FactorizationsTest, LuPivots) {
  const auto lu = [&] { return FactorLu(K("f32[2,2] {{1,2},{4,4}}")); };
  EXPECT_EXACTLY(lu().packed, "f32[2,2] {{4,4},{0.25,1}}");
  EXPECT_EXACTLY(lu().permutation, "s32[2] {1,0}");
  EXPECT_EXACTLY(lu().sign, "f32[] -1");
}

TEST_F(FactorizationsTest, QrKeepsBatchDimensionsAndTheType) {
  const auto product = [&](const char* text) {
    const auto [q, r] = FactorQr(K(text));
    return Times(q, r);
  };
  for (const char* text :
       {"f32[2,1,3,2] {{{{1,2},{3,4},{5,7}}},{{{0,1},{0,0},{2,0}}}}",
        "c64[2,2] {{(1,1),(2,0)},{(0,3),(4,-1)}}", "f32[0,2] {}"})
    EXPECT_CLOSE(product(text), text, 1e-5);
  EXPECT_EXACTLY(FactorQr(K("bf16[2,1] {{3},{4}}")).r, "bf16[2,1] {{-5},{0}}");
}

TEST_F(FactorizationsTest, HermitianReadsTheLowerTriangle) {
  constexpr char kLower[] = "c64[2,2] {{(2,0),(9,9)},{(0,1),(2,0)}}";
  const auto rebuilt = [&] {
    const auto [values, vectors] = FactorHermitian(K(kLower));
    return Times(Mul(vectors, ConvertElementType(values, vectors.type()), {1}),
                 Adjoints(vectors));
  };
  EXPECT_CLOSE(FactorHermitian(K(kLower)).values, "f32[2] {1,3}", 1e-5);
  EXPECT_CLOSE(rebuilt(), "c64[2,2] {{(2,0),(0,-1)},{(0,1),(2,0)}}", 1e-5);
}

TEST_F(FactorizationsTest, SingularValuesDescend) {
  constexpr char kWide[] = "f64[2,3] {{3,2,2},{2,3,-2}}";
  const auto rebuilt = [&] {
    const auto [values, u, v] = FactorSingular(K(kWide));
    return Times(Mul(u, values, {1}), Adjoints(SliceInDim(v, 0, 2, 1, 1)));
  };
  EXPECT_CLOSE(FactorSingular(K(kWide)).values, "f64[2] {5,3}", 1e-12);
  EXPECT_CLOSE(rebuilt(), kWide, 1e-12);
  EXPECT_EXACTLY(FactorSingular(K("f32[0,2] {}")).v, "f32[2,2] {{1,0},{0,1}}");
}

TEST_F(FactorizationsTest, RefusesWhatIsNoMatrixOfFloats) {
  EXPECT_REFUSED(FactorQr(K("f32[2] {1,2}")).q,
                 "QR takes matrices, not f32[2]");
  EXPECT_REFUSED(FactorHermitian(K("f32[1,2] {{1,2}}")).values,
                 "eigh takes square matrices");
  EXPECT_REFUSED(
      MultiplyReflectors({K("f32[2,1] {{1},{2}}"), K("f32[2] {1,2}")}, 1),
      "cannot have the taus f32[2]");
  EXPECT_REFUSED(FactorSingular(K("s32[1,1] {{1}}")).u, "SVD takes floats");
  EXPECT_REFUSED(Diagonals(K("f32[] 1")), "at least rank 2");
  EXPECT_FALSE(FactorHermitian(XlaOp()).values.valid());
}

}  // namespace
}  // namespace hlopipe
