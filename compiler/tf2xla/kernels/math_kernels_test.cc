// What the mathematical kernels refuse, and a few values of each family.
// tests/integration/kernels_test.py compares all of them with TensorFlow's.

#include <string>
#include <utility>
#include <vector>

#include "compiler/tf2xla/kernel_testing.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

constexpr char kPair[] = "f32[2] {1,2}";
constexpr char kTriple[] = "f32[3] {1,2,3}";
constexpr char kMatrix[] = "f32[2,2] {{1,2},{3,4}}";
constexpr char kWide[] = "f32[1,2] {{1,2}}";
constexpr char kImage[] = "f32[1,2,2,1] {{{{1},{2}},{{3},{4}}}}";
constexpr char kFilter[] = "f32[1,2,1,1] {{{{1}},{{10}}}}";

KernelCase Refused(std::string node, std::vector<std::string> inputs,
                   std::string error) {
  return {.node = std::move(node),
          .inputs = std::move(inputs),
          .error = std::move(error)};
}

TEST(ElementwiseKernelsTest, Values) {
  ExpectKernels({
      {"Sub",
       {kWide, "f32[2,1] {{10},{20}}"},
       {"f32[2,2] {{-9,-8},{-19,-18}}"}},
      {"FloorDiv", {"s32[3] {7,-7,-6}", "s32[] 2"}, {"s32[3] {3,-4,-3}"}},
      {"FloorMod", {"s32[2] {7,-7}", "s32[] -2"}, {"s32[2] {-1,-1}"}},
      {"Round", {"s32[1] {-7}"}, {"s32[1] {-7}"}},
      {"Erfc", {"f32[3] {-1,0,inf}"}, {"f32[3] {1.8427008,1,0}"}},
      {"Lgamma", {"f32[3] {5,-0.5,0}"}, {"f32[3] {3.1780539,1.2655121,inf}"}},
      {"Erfinv", {"f32[2] {0.5,-1}"}, {"f32[2] {0.4769363,-inf}"}},
      // 1 - exp(-x), and x^2.
      {"Igamma",
       {"f32[] 1", "f32[4] {0,0.5,3,inf}"},
       {"f32[4] {0,0.3934693,0.9502129,1}"}},
      {"Igammac", {"f32[2] {2,-1}", "f32[] 3"}, {"f32[2] {0.1991483,nan}"}},
      {"Betainc",
       {"f32[] 2", "f32[] 1", "f32[5] {0,0.25,0.9,1,2}"},
       {"f32[5] {0,0.0625,0.81,1,nan}"}},
      {"Softplus", {"f32[2] {-1000,1000}"}, {"f32[2] {0,1000}"}},
      {"Softmax", {"f32[2] {1000,1000}"}, {"f32[2] {0.5,0.5}"}},
  });
}

TEST(ElementwiseKernelsTest, Errors) {
  ExpectKernels({
      Refused("AddV2", {kPair, kTriple}, "incompatible shapes [2] and [3]"),
      Refused("AddN", {kPair, kTriple}, "every input must have the shape [2]"),
      Refused("Select", {"pred[2] {true,false}", kTriple, kTriple},
              "the condition must have the shape [3]"),
      Refused("Bitcast type=double", {kTriple}, "needs a last dimension of 2"),
      Refused("Bucketize boundaries=[2.0,1.0]", {kPair}, "not sorted"),
      Refused("Softmax", {"f32[] 1"}, "the logits must have at least rank 1"),
  });
}

TEST(ReductionKernelsTest, Values) {
  ExpectKernels({
      {"Sum keep_dims=true",
       {kMatrix, "const s32[] -1"},
       {"f32[2,1] {{3},{7}}"}},
      {"Mean", {"s8[2] {127,125}", "const s32[] 0"}, {"s8[] 126"}},
      {"ArgMax", {"f32[4] {1,nan,3,3}", "const s32[] 0"}, {"s64[] 2"}},
      {"Cumsum exclusive=true reverse=true",
       {kTriple, "const s32[] 0"},
       {"f32[3] {5,3,0}"}},
  });
}

TEST(ReductionKernelsTest, Errors) {
  ExpectKernels({
      Refused("Sum", {kPair, "const s32[] 1"}, "axis 1"),
      Refused("Sum", {kMatrix, "const s32[2] {1,-1}"}, "axis 1 is given twice"),
      Refused("ArgMin", {"f32[0] {}", "const s32[] 0"}, "is empty"),
  });
}

TEST(LayerKernelsTest, Values) {
  ExpectKernels({
      {"MatMul transpose_b=true", {kWide, kMatrix}, {"f32[1,2] {{5,11}}"}},
      {"Einsum equation=\"ii->\"", {kMatrix}, {"f32[] 5"}},
      {"Conv2D strides=[1,1,1,1] padding=SAME",
       {kImage, kFilter},
       {"f32[1,2,2,1] {{{{21},{2}},{{43},{4}}}}"}},
      {"AvgPool ksize=[1,1,2,1] strides=[1,1,1,1] padding=SAME",
       {kImage},
       {"f32[1,2,2,1] {{{{1.5},{2}},{{3.5},{4}}}}"}},
      {"ResizeBilinear align_corners=true",
       {kImage, "const s32[2] {1,3}"},
       {"f32[1,1,3,1] {{{{1},{1.5},{2}}}}"}},
      {"CropAndResize extrapolation_value=9.0",
       {kImage, "f32[1,4] {{0.5,0.5,0.5,1.5}}", "s32[1] {0}",
        "const s32[2] {1,3}"},
       {"f32[1,1,3,1] {{{{2.5},{3},{9}}}}"}},
      {"ScaleAndTranslate kernel_type=\"triangle\"",
       {kImage, "const s32[2] {1,2}", "f32[2] {0.5,1}", "f32[2] {0,0}"},
       {"f32[1,1,2,1] {{{{2},{3}}}}"}},
      {"SelfAdjointEigV2",
       {"f32[2,2] {{2,99},{1,2}}"},
       {"f32[2] {1,3}", "f32[2,2]"}},
      {"Svd",
       {"f32[2,3] {{3,2,2},{2,3,-2}}"},
       {"f32[2] {5,3}", "f32[2,2]", "f32[3,2]"}},
      {"MatrixDeterminant", {kMatrix}, {"f32[] -2"}},
  });
}

TEST(LayerKernelsTest, Errors) {
  ExpectKernels({
      Refused("MatMul", {kWide, kWide}, "does not match the size 2"),
      Refused("MatMul", {kPair, kMatrix}, "a factor must have rank 2"),
      Refused("BiasAdd", {kMatrix, kTriple},
              "the bias must have the shape [2]"),
      Refused("_FusedMatMul fused_ops=[BiasAdd,Swish]",
              {kMatrix, kMatrix, kPair}, "'Swish'"),
      Refused("Conv2D strides=[1,1] padding=SAME", {kImage, kFilter},
              "strides must have 4 entries"),
      Refused("Conv2D strides=[2,1,1,1] padding=SAME", {kImage, kFilter},
              "the batch and the channels"),
      Refused("Conv2D strides=[1,1,1,1] padding=SAME",
              {kImage, "f32[1,1,2,1] {{{{1},{2}}}}"},
              "the input has 1 channels"),
      Refused("Conv2DBackpropInput strides=[1,1,1,1] padding=VALID",
              {"const s32[4] {1,2,2,1}", kFilter, kImage},
              "out_backprop must have the shape [1,2,1,1]"),
      Refused("MaxPool ksize=[1,9,1,1] strides=[1,1,1,1] padding=VALID",
              {kImage}, "does not fit"),
      Refused("FusedBatchNormV3", {kImage, kPair, kPair, kPair, kPair},
              "the scale must have the shape [1]"),
      Refused("FakeQuantWithMinMaxArgs num_bits=40", {kPair}, "num_bits"),
      Refused("ResizeBilinear", {kImage, "const s32[2] {2,2000000000}"},
              "cannot resize"),
      Refused("CropAndResize",
              {kImage, kWide, "s32[1] {0}", "const s32[2] {1,1}"},
              "the boxes must have the shape [1,4]"),
      Refused("ScaleAndTranslate kernel_type=\"sinc\"",
              {kImage, "const s32[2] {1,2}", kPair, kPair},
              "unknown kernel_type 'sinc'"),
      Refused("SelfAdjointEigV2", {kWide}, "not square"),
      Refused("RFFT", {kPair, "const s32[1] {-1}"},
              "fft_length must be positive"),
      Refused("Cholesky", {kWide}, "not square"),
      Refused("RandomUniform dtype=float", {"const s32[1] {-1}"},
              "[-1] is not a shape"),
  });
}

}  // namespace
}  // namespace hlopipe
