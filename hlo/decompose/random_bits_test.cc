#include "hlo/decompose/random_bits.h"

#include <cstdint>

#include "gtest/gtest.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/decompose_testing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"

namespace hlopipe {
namespace {

using enum ElementType;

constexpr int64_t kCount = 10001;

XlaOp Mean(XlaOp x) { return SumOver(Widen(x), {0}) / kCount; }

class RandomBitsTest : public DecomposeTest {
 protected:
  RandomBits Philox() { return {RngAlgorithm::kPhilox, K("u64[3] {0,0,0}")}; }
  RandomBits ThreeFry() { return {RngAlgorithm::kThreeFry, K("u64[2] {1,2}")}; }
};

// The known answer of Philox-4x32-10 for a key and a counter of zeros.
TEST_F(RandomBitsTest, IntegersArePhiloxs) {
  EXPECT_EXACTLY(Philox().Integers(kU32, 4),
                 "u32[4] {1713891541,3781805453,3159862348,2600524760}");
}

TEST_F(RandomBitsTest, DistributionsHaveTheirMoments) {
  EXPECT_CLOSE(Mean(Philox().Uniform(kBF16, kCount)), "f32[] 0.5", 0.01);
  EXPECT_CLOSE(Mean(ThreeFry().Normal(kF64, kCount)), "f64[] 0", 0.04);
  EXPECT_CLOSE(Mean(Square(Philox().Normal(kF32, kCount))), "f32[] 1", 0.03);
  EXPECT_CLOSE(Mean(Square(Philox().TruncatedNormal(kF32, kCount))),
               "f32[] 0.774", 0.02);
  EXPECT_CLOSE(Mean(Square(ThreeFry().TruncatedNormal(kF32, kCount))),
               "f32[] 0.774", 0.02);
  EXPECT_EXACTLY(AnyOf(Ge(Abs(Philox().TruncatedNormal(kF64, kCount)), 2)),
                 "pred[] false");
}

TEST_F(RandomBitsTest, APermutationHasEachNumberOnce) {
  EXPECT_EXACTLY(SortByKeys({Philox().Permutation(5)}), "s32[5] {0,1,2,3,4}");
  EXPECT_EXACTLY(AnyOf(Ne(Philox().Permutation(9), Iota(builder_, kS32, 9))),
                 "pred[] true");
  EXPECT_EXACTLY(Philox().Permutation(1), "s32[1] {0}");
}

TEST_F(RandomBitsTest, RefusesWhatItCannotDraw) {
  EXPECT_REFUSED(Philox().Uniform(kS32, 1), "floats of the type s32");
  EXPECT_REFUSED(Philox().Integers(kU8, 1), "integers of the type u8");
  EXPECT_REFUSED(Philox().Normal(kF32, -1), "cannot draw -1 numbers");
  EXPECT_REFUSED(
      RandomBits(RngAlgorithm::kPhilox, K("u64[2] {0,0}")).Permutation(2),
      "must be u64[3]");
}

}  // namespace
}  // namespace hlopipe
