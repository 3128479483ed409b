// What the array kernels refuse, and a few of their values. TensorFlow itself
// checks many more; see tests/integration/kernels_test.py.

#include "compiler/tf2xla/kernel_testing.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

constexpr char kVector[] = "s32[4] {1,2,3,4}";
constexpr char kMatrix[] = "s32[2,3] {{1,2,3},{4,5,6}}";
constexpr char kZero[] = "const s32[] 0";
constexpr char kHuge[] = "const s64[1] {9223372036854775807}";

TEST(ArrayKernelsTest, ReshapesAndRepeats) {
  ExpectKernels({
      {"Reshape",
       {kMatrix, "const s32[2] {-1,2}"},
       {"s32[3,2] {{1,2},{3,4},{5,6}}"}},
      {"Tile", {"s32[2] {1,2}", "const s32[1] {2}"}, {"s32[4] {1,2,1,2}"}},
      {"Roll", {kVector, "s32[] -5", kZero}, {"s32[4] {2,3,4,1}"}},
      {"Reshape",
       {kMatrix, "const s32[2] {-1,4}"},
       {},
       "cannot reshape s32[2,3]"},
      {"Reshape", {kMatrix, "const s32[2] {-1,-1}"}, {}, "to [-1,-1]"},
      {"Reshape", {kMatrix, "s32[1] {6}"}, {"s32[6] {1,2,3,4,5,6}"}},
      {"Squeeze squeeze_dims=[1]", {kMatrix}, {}, "cannot squeeze dimension 1"},
      {"ExpandDims", {kVector, "const s32[] 2"}, {}, "axis 2"},
      {"Transpose", {kMatrix, "const s32[2] {0,0}"}, {}, "given twice"},
      {"Tile", {kVector, kHuge}, {}, "too large"},
      {"BroadcastTo", {kMatrix, "const s32[1] {3}"}, {}, "cannot broadcast"},
  });
}

TEST(ArrayKernelsTest, Fills) {
  ExpectKernels({
      {"Range", {"const s32[] 5", kZero, "const s32[] -2"}, {"s32[3] {5,3,1}"}},
      {"OneHot",
       {"s32[2] {1,7}", "const s32[] 2", "f32[] 5", "f32[] 0"},
       {"f32[2,2] {{0,5},{0,0}}"}},
      {"Range", {kZero, kZero, kZero}, {}, "must not be zero"},
      {"Range", {"const s32[] 1", kZero, "const s32[] 1"}, {}, "does not lead"},
      {"Range",
       {kZero, "s32[] 3", "const s32[] 1"},
       {},
       "needs an upper bound"},
      {"Range",
       {"const f32[] 0", "const f32[] inf", "const f32[] 1"},
       {},
       "too many"},
      {"Fill", {"const s32[1] {-1}", "f32[] 0"}, {}, "negative"},
      {"LinSpace", {"f32[] 0", "f32[] 1", kZero}, {}, "positive"},
  });
}

TEST(ArrayKernelsTest, SlicesAndJoins) {
  constexpr char kOne[] = "const s32[1] {1}";
  ExpectKernels({
      {"StridedSlice end_mask=1",
       {kVector, "const s32[1] {-1}", kOne, "const s32[1] {-2}"},
       {"s32[2] {4,2}"}},
      {"StridedSlice shrink_axis_mask=1",
       {kMatrix, "s32[1] {-1}", "s32[1] {0}", kOne},
       {"s32[3] {4,5,6}"}},
      {"StridedSlice end_mask=1",
       {kVector, kHuge, kHuge, "const s64[1] {-9223372036854775808}"},
       {"s32[1] {4}"}},
      {"SplitV num_split=2",
       {kVector, "const s32[2] {-1,1}", kZero},
       {"s32[3] {1,2,3}", "s32[1] {4}"}},
      {"StridedSlice", {kVector, kOne, "s32[1] {3}", kOne}, {"s32[2] {2,3}"}},
      {"StridedSlice",
       {kVector, kOne, kOne, "const s32[1] {0}"},
       {},
       "must not be zero"},
      {"StridedSlice", {"s32[] 1", kOne, kOne, kOne}, {}, "too many"},
      {"StridedSlice ellipsis_mask=3",
       {kVector, kOne, kOne, kOne},
       {},
       "more than one ellipsis"},
      {"StridedSlice shrink_axis_mask=1",
       {kVector, "const s32[1] {4}", kOne, kOne},
       {},
       "index 4 is out of range"},
      {"Slice", {kVector, kHuge, kHuge}, {}, "does not fit"},
      {"Split num_split=3", {kZero, kVector}, {}, "3 equal parts"},
      {"SplitV num_split=2",
       {kVector, "const s32[2] {1,1}", kZero},
       {},
       "sizes [1,1]"},
      {"Unpack num=3", {kMatrix}, {}, "into 3 values"},
      {"Pack", {kVector, kMatrix}, {}, "must have the shape [4]"},
  });
}

TEST(ArrayKernelsTest, PadsAndMovesBlocks) {
  constexpr char kImage[] = "s32[1,1,1,2] {{{{1,2}}}}";
  ExpectKernels({
      {"MirrorPad mode=REFLECT",
       {kVector, "const s32[1,2] {{2,1}}"},
       {"s32[7] {3,2,1,2,3,4,3}"}},
      {"MirrorPad mode=REFLECT",
       {kVector, "const s32[1,2] {{4,0}}"},
       {},
       "too small"},
      {"MirrorPadGrad mode=SYMMETRIC",
       {kVector, "const s32[1,2] {{3,3}}"},
       {},
       "too small"},
      {"Pad", {kVector, "const s32[1,2] {{-1,0}}"}, {}, "negative"},
      {"Pad", {kMatrix, "const s32[1,2] {{1,0}}"}, {}, "shape [2,2]"},
      {"SpaceToBatchND",
       {kMatrix, "const s32[1] {0}", "const s32[1,2] {{0,0}}"},
       {},
       "no block"},
      {"SpaceToBatchND",
       {kMatrix, "const s32[1] {2}", "const s32[1,2] {{0,0}}"},
       {},
       "not divisible"},
      {"BatchToSpaceND",
       {kMatrix, "const s32[1] {2}", "const s32[1,2] {{4,3}}"},
       {},
       "crops are larger"},
      {"DepthToSpace block_size=2", {kImage}, {}, "depth 2 is not divisible"},
      {"SpaceToDepth block_size=4294967296", {kImage}, {}, "no block"},
  });
}

TEST(ArrayKernelsTest, GathersAndScatters) {
  ExpectKernels({
      {"GatherV2 batch_dims=1",
       {kMatrix, "s32[2] {2,0}", "const s32[] 1"},
       {"s32[2] {3,4}"}},
      // An index out of range reads the nearest element, and writes none.
      {"Gather", {kVector, "s32[2] {-1,9}"}, {"s32[2] {1,4}"}},
      {"TensorScatterAdd",
       {kVector, "s32[3,1] {{1},{4},{1}}", "s32[3] {10,10,10}"},
       {"s32[4] {1,22,3,4}"}},
      {"ResourceScatterMul",
       {"var s32[2] {2,3}", "s32[1] {1}", "s32[] 5"},
       {"s32[2] {2,15}"}},
      {"DynamicStitch",
       {"const s32[3] {2,0,2}", "s32[3] {7,8,9}"},
       {"s32[3] {8,0,9}"}},
      {"GatherV2 batch_dims=1",
       {kMatrix, kVector, "const s32[] 1"},
       {},
       "batch dimensions"},
      {"Gather", {"s32[0] {}", kVector}, {}, "cannot gather"},
      {"GatherNd", {kVector, kMatrix}, {}, "too long"},
      {"TensorScatterUpdate",
       {kVector, "s32[1,1] {{1}}", kVector},
       {},
       "updates must have the shape [1]"},
      {"InvertPermutation", {"const s32[2] {1,1}"}, {}, "not a permutation"},
      {"DynamicStitch", {"const s32[1] {-1}", "s32[1] {7}"}, {}, "negative"},
      {"SegmentSum", {kVector, "const s32[4] {0,1,0,1}"}, {}, "sorted"},
      {"UnsortedSegmentSum", {kVector, kMatrix, kZero}, {}, "at least rank 2"},
  });
}

TEST(ArrayKernelsTest, DiagonalsAndOrder) {
  constexpr char kFree[] = "const s32[] -1";
  ExpectKernels({
      {"MatrixDiagPartV3",
       {kMatrix, "const s32[2] {-1,2}", kZero},
       {"s32[4,2] {{0,3},{2,6},{1,5},{4,0}}"}},
      {"TopKV2",
       {"s32[4] {1,3,3,2}", "const s32[] 2"},
       {"s32[2] {3,3}", "s32[2] {1,2}"}},
      {"MatrixDiagPartV3",
       {kMatrix, "const s32[] 3", kZero},
       {},
       "no diagonal 3"},
      {"MatrixDiagPartV3",
       {kMatrix, "const s32[2] {1,0}", kZero},
       {},
       "a lower and an upper"},
      {"MatrixDiagV3",
       {kVector, kZero, "const s32[] 3", kFree, kZero},
       {},
       "do not fit 3 rows"},
      {"MatrixSetDiag", {kMatrix, kVector}, {}, "shape [2]"},
      {"DiagPart", {kMatrix}, {}, "shape [2,2]"},
      {"TopKV2", {kVector, "const s32[] 5"}, {}, "top 5"},
  });
}

TEST(ArrayKernelsTest, OptimizersAndXlaOps) {
  constexpr char kVariable[] = "var f32[2] {1,2}";
  ExpectKernels({
      {"ResourceApplyMomentum",
       {kVariable, kVariable, "f32[] 2", "f32[2] {1,1}", "f32[] 3"},
       {"f32[2] {-7,-12}", "f32[2] {4,7}"}},
      // A row that is named twice takes two steps.
      {"ResourceSparseApplyMomentum",
       {kVariable, kVariable, "f32[] 2", "f32[2] {1,1}", "s32[2] {0,0}",
        "f32[] 3"},
       {"f32[2] {-33,2}", "f32[2] {13,2}"}},
      {"XlaSharding", {kVector}, {kVector}},
      {"ResourceApplyGradientDescent",
       {kVariable, "f32[] 1", "f32[1] {1}"},
       {},
       "the gradient must have the shape [2]"},
      {"ResourceApplyGradientDescent",
       {kVariable, "f32[2] {1,1}", "f32[2] {1,1}"},
       {},
       "hyperparameter"},
      {"XlaDot dimension_numbers=\"z\" precision_config=\"\"",
       {kVector, kVector},
       {},
       "not a serialized DotDimensionNumbers"},
      {R"(XlaDot dimension_numbers="" precision_config="\x10\x06")",
       {kVector, kVector},
       {},
       "an algorithm"},
  });
}

}  // namespace
}  // namespace hlopipe
