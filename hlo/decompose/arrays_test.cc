// What moves, reduces, sorts and multiplies arrays.

#include "hlo/decompose/arrays.h"

#include "gtest/gtest.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/decompose_testing.h"
#include "hlo/decompose/diagonal_bands.h"
#include "hlo/decompose/einsum.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"

namespace hlopipe {
namespace {

using enum ElementType;

class ArraysTest : public DecomposeTest {
 protected:
  XlaOp Row() { return K("f32[3] {1,2,3}"); }
  XlaOp Matrix() { return K("f32[2,3] {{1,2,3},{4,5,6}}"); }
};

TEST_F(ArraysTest, SlicesStacksAndBroadcasts) {
  EXPECT_EXACTLY(SliceAt(Matrix(), 1, 2), "f32[2] {3,6}");
  EXPECT_EXACTLY(SliceAt(Matrix(), 0, K("s32[] 7")), "f32[3] {4,5,6}");
  EXPECT_EXACTLY(StackLast({Row(), 2 * Row()}), "f32[3,2] {{1,2},{2,4},{3,6}}");
  EXPECT_EXACTLY(BroadcastTo(1 + Row(), {2, 3}), "f32[2,3] {{2,3,4},{2,3,4}}");
  EXPECT_REFUSED(SliceAt(Row(), 1, K("s32[] 0")), "has no dimension 1");
  EXPECT_REFUSED(SliceAt(Row(), 0, 3), "has no index 3");
  EXPECT_REFUSED(StackLast({Row(), Matrix()}), "each part must have the shape");
  EXPECT_REFUSED(BroadcastTo(Matrix(), {3}), "cannot broadcast");
}

TEST_F(ArraysTest, Reduces) {
  EXPECT_EXACTLY(SumOver(Matrix(), {1}), "f32[2] {6,15}");
  EXPECT_EXACTLY(ProductOver(Matrix(), {0, 1}), "f32[] 720");
  EXPECT_EXACTLY(AnyOf(Gt(Matrix(), 5)), "pred[] true");
  EXPECT_EXACTLY(ArgMaxOver(K("f32[4] {nan,7,7,1}"), 0, kS32), "s32[] 1");
  EXPECT_EXACTLY(ArgMinOver(Matrix(), 1, kS64), "s64[2] {0,0}");
  EXPECT_EXACTLY(WindowMax(Row(), {{.size = 2}}), "f32[2] {2,3}");
  EXPECT_REFUSED(ArgMaxOver(Row(), 1, kS32), "iota");
}

TEST_F(ArraysTest, Accumulates) {
  EXPECT_EXACTLY(CumulativeSum(Row(), 0), "f32[3] {1,3,6}");
  EXPECT_EXACTLY(CumulativeSum(Row(), 0, {.exclusive = true}),
                 "f32[3] {0,1,3}");
  EXPECT_EXACTLY(
      CumulativeProduct(Row(), 0, {.exclusive = true, .reverse = true}),
      "f32[3] {6,3,1}");
  EXPECT_CLOSE(CumulativeLogSumExp(K("f32[2] {200,200}"), 0),
               "f32[2] {200,200.69315}", 1e-6);
  // In bf16, 256 + 1 is 256.
  EXPECT_EXACTLY(CumulativeSum(K("bf16[3] {256,1,1}"), 0),
                 "bf16[3] {256,256,258}");
  EXPECT_REFUSED(CumulativeSum(Row(), -1), "has no dimension -1");
}

TEST_F(ArraysTest, GathersAndScatters) {
  EXPECT_EXACTLY(GatherAlong(Matrix(), K("s32[2] {2,9}"), 1),
                 "f32[2,2] {{3,3},{6,6}}");
  EXPECT_EXACTLY(GatherAlong(Matrix(), K("s32[2] {2,0}"), 1, 1),
                 "f32[2] {3,4}");
  EXPECT_EXACTLY(GatherNd(Matrix(), K("s32[2] {1,2}")), "f32[] 6");
  EXPECT_EXACTLY(ScatterRows(Row(), K("s32[3] {0,0,5}"), Row(), Combiner::kAdd),
                 "f32[3] {4,2,3}");
  EXPECT_EXACTLY(
      ScatterNd(Matrix(), K("s32[2] {0,1}"), K("f32[] 0"), Combiner::kReplace),
      "f32[2,3] {{1,0,3},{4,5,6}}");
  EXPECT_REFUSED(GatherAlong(Row(), K("s32[] 0"), -1), "has no dimension -1");
  EXPECT_REFUSED(GatherAlong(Row(), K("s32[] 0"), 0, -1),
                 "-1 batch dimensions");
  EXPECT_REFUSED(GatherNd(Row(), K("s32[2] {0,0}")), "too long");
}

TEST_F(ArraysTest, SortsAndSearches) {
  EXPECT_EXACTLY(SortByKeys({K("f32[3] {nan,2,-inf}")}), "f32[3] {-inf,2,nan}");
  EXPECT_EXACTLY(ArgSort(K("s32[4] {5,1,5,0}")), "s32[4] {3,1,0,2}");
  const auto search = [&](TieBreak ties) {
    return SearchSorted(K("s32[1,4] {{1,3,3,8}}"), K("s32[1,3] {{0,3,9}}"),
                        ties);
  };
  EXPECT_EXACTLY(search(TieBreak::kBeforeEqual), "s32[1,3] {{0,1,4}}");
  EXPECT_EXACTLY(search(TieBreak::kAfterEqual), "s32[1,3] {{0,3,4}}");
  EXPECT_REFUSED(SearchSorted(Row(), Row(), TieBreak::kAfterEqual), "rank 2");
}

TEST_F(ArraysTest, PacksDiagonals) {
  constexpr DiagonalBand kBand = {
      .low = -1, .high = 1, .lower_at_right = true, .rows = 2, .columns = 3};
  constexpr char kPacked[] = "f32[3,2] {{2,6},{1,5},{9,4}}";
  EXPECT_EXACTLY(PackDiagonals(Matrix(), kBand, K("f32[] 9")), kPacked);
  EXPECT_EXACTLY(UnpackDiagonals(K(kPacked), kBand, {}, K("f32[] 0")),
                 "f32[2,3] {{1,2,0},{4,5,6}}");
  EXPECT_EXACTLY(
      PackDiagonals(Matrix(), {.low = 7, .high = 7, .rows = 2, .columns = 3},
                    K("f32[] 0")),
      "f32[0] {}");
  EXPECT_REFUSED(PackDiagonals(Matrix(), {}, K("f32[] 0")), "the shape [0,0]");
  EXPECT_REFUSED(UnpackDiagonals(Row(), {.low = 1}, {}, Row()), "from 1 to 0");
}

TEST_F(ArraysTest, MultipliesByLabels) {
  EXPECT_EXACTLY(Einsum("...j,j->...", {Matrix(), Row()}), "f32[2] {14,32}");
  EXPECT_EXACTLY(Einsum("ii->", {K("f32[2,2] {{1,2},{3,4}}")}), "f32[] 5");
  EXPECT_REFUSED(Einsum("ij,i->j", {Matrix(), Row()}), "does not match");
  EXPECT_REFUSED(Einsum({.inputs = {{'i'}}, .output = {}}, {Matrix()}),
                 "rank 1");
  EXPECT_REFUSED(Einsum({.inputs = {{'i'}}, .output = {'j'}}, {Row()}),
                 "no input has the label");
}

}  // namespace
}  // namespace hlopipe
