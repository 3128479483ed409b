// Values are compared with TensorFlow's by the tests in tests/integration. Here
// are the bounds, and what is refused.

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/op_registry.h"
#include "compiler/tf2xla/config_flags.h"
#include "compiler/tf2xla/graph_text.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "compiler/tf2xla/kernels/builtin_kernels.h"
#include "compiler/tf2xla/lower_graph.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

// The shape of `y`, or the error.
std::string ShapeOfY(std::string_view nodes, std::string_view feed = "x:8x3",
                     const LowerOptions& options = {}) {
  const auto lower = [&]() -> absl::StatusOr<LoweredGraph> {
    HLOPIPE_ASSIGN_OR_RETURN(const tf::GraphDef graph,
                             internal::ParseGraphText(absl::StrCat(R"(
      x = Placeholder() dtype=float shape=[-1,3]
      i = Placeholder() dtype=int32 shape=[1]
      zero = Const(s32[1] {0})
      one = Const(s32[1] {1})
      four = Const(s32[1] {4})
      axis = Const(s32[] 0)
      )",
                                                                   nodes),
                                                      BuiltinOps()));
    tf::Config config;
    HLOPIPE_ASSIGN_OR_RETURN(*config.add_feed(), ParseFeed(feed));
    *config.add_fetch() = ParseFetch("y");
    HLOPIPE_RETURN_IF_ERROR(CompleteConfig(graph, config).status());
    return LowerGraph(graph, config, options);
  };
  const absl::StatusOr<LoweredGraph> lowered = lower();
  if (!lowered.ok()) return std::string(lowered.status().message());
  return lowered->module->entry()->root()->shape().element(0).ToString();
}

TEST(SizeRulesTest, AWindowIsStaticOnlyIfItIsSureToBeInside) {
  const auto window_at = [](std::string_view start) {
    return ShapeOfY(absl::StrCat(start, R"(
      end = AddV2(start, four)
      y = StridedSlice(x, start, end, one))"));
  };
  EXPECT_EQ(window_at("start = Identity(i)"), "f32[<=4,3]");
  EXPECT_EQ(window_at("start = Minimum(i, four)"), "f32[<=4,3]");
  EXPECT_EQ(window_at("start = FloorMod(i, four)"), "f32[4,3]");
  EXPECT_EQ(window_at("low = Maximum(i, zero)\n start = Minimum(low, four)"),
            "f32[4,3]");
}

TEST(SizeRulesTest, SizesThatCancelAreStatic) {
  EXPECT_EQ(ShapeOfY(R"(
    head = StridedSlice(x, zero, i, one)
    tail = StridedSlice(x, i, zero, one) end_mask=1
    y = ConcatV2(tail, head, axis))"),
            "f32[8,3]");
  EXPECT_EQ(ShapeOfY(R"(
    shape = Shape(x)
    rows = Slice(shape, zero, one)
    rest = Const(s32[1] {-1})
    wanted = ConcatV2(rows, one, rest, axis)
    y = Reshape(x, wanted))",
                     "x:<=8x3"),
            "f32[<=8,1,3]");
}

TEST(SizeRulesTest, TheStaticPartOfAShapeIsAConstant) {
  EXPECT_EQ(ShapeOfY(R"(
    shape = Shape(x)
    columns = Slice(shape, one, one)
    num = Squeeze(columns)
    end = Const(f32[] 1)
    y = LinSpace(end, end, num))",
                     "x:<=8x3"),
            "f32[3]");
}

TEST(SizeRulesTest, TheAdviceForASizeWithoutABoundWorks) {
  EXPECT_THAT(ShapeOfY("y = Fill(i, axis)"),
              testing::HasSubstr(
                  "the shape needs an upper bound at compile time, but it "
                  "depends on the feed 'i'"));
  EXPECT_EQ(ShapeOfY("n = Minimum(i, four)\n y = Fill(n, axis)"), "s32[<=4]");
}

TEST(SizeRulesTest, AnOpWithoutARuleGetsNoDynamicInput) {
  const std::string sizes = R"(
    flat = Const(s32[1] {-1})
    v = Reshape(x, flat)
    window = EnsureShape(v) shape=[6]
  )";
  EXPECT_THAT(ShapeOfY(sizes + "y = XlaDynamicSlice(v, zero, one)", "x:<=8x3"),
              testing::HasSubstr("input 0 has the dynamic shape f32[<=24]"));
  EXPECT_EQ(
      ShapeOfY(sizes + "y = XlaDynamicSlice(window, zero, one)", "x:<=8x3"),
      "f32[1]");
  EXPECT_THAT(ShapeOfY("y = Cholesky(x)", "x:<=3x3"),
              testing::HasSubstr("dimension 0 of input 0, [<=3,3]"));
}

TEST(SizeRulesTest, ABackendsKernelRunsAtTheBounds) {
  KernelRegistry kernels = BuiltinKernels();
  std::string seen;
  kernels.Add("Relu", [&](KernelContext& ctx) {
    seen = ctx.InputShape(0).ToString();
    return ctx.Return(ctx.Input(0));
  });
  EXPECT_EQ(ShapeOfY("y = Relu(x)", "x:<=8x3", {.kernels = &kernels}),
            "f32[<=8,3]");
  EXPECT_EQ(seen, "f32[8,3]");
}

TEST(SizeRulesTest, RefusesSizesThatNoRunCanHave) {
  EXPECT_THAT(ShapeOfY("y = Neg(x)", "x:8x<=3"),
              testing::HasSubstr("the graph fixes dimension 1"));
  EXPECT_THAT(ShapeOfY("y = EnsureShape(x) shape=[9,3]", "x:<=8x3"),
              testing::HasSubstr("[<=8,3] and [9,3] must be equal"));
  EXPECT_THAT(ShapeOfY("y = MatMul(x, x)", "x:<=2x3"),
              testing::HasSubstr("must be equal"));
}

TEST(SizeRulesTest, AllThatARuleEmitsHasTheNodesHints) {
  ExpectKernels({
      {"Where", {"pred[3] {true,false,true}"}, {"s64[2,1] {{0},{2}}"}},
      {"Unique", {"s32[3] {5,2,5}"}, {"s32[2] {5,2}", "s32[3] {0,1,0}"}},
      {"NonMaxSuppressionV2",
       {"f32[3,4] {{0,0,1,1},{0,0,1,1},{2,2,3,3}}", "f32[3] {1,3,2}", "s32[] 5",
        "f32[] 0.5"},
       {"s32[2] {1,2}"}},
  });
}

}  // namespace
}  // namespace hlopipe
