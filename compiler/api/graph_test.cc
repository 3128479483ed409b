#include "compiler/graph/graph.h"

#include <memory>

#include "absl/status/status.h"
#include "compiler/api/hlopipe.h"
#include "compiler/graph/attr_scope.h"
#include "compiler/graph/node_builder.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

Node* AddScalar(Graph& graph) {
  Node* x;
  EXPECT_OK(NodeBuilder("x", "Placeholder")
                .Attr("dtype", tf::DT_FLOAT)
                .Attr("shape", PartialTensorShape(Dims()))
                .Finalize(&graph, &x));
  return x;
}

TEST(Lower, KnowsTheCompilersOpsAndOutlivesTheGraph) {
  std::unique_ptr<Module> module;
  {
    Compiler compiler;
    ASSERT_OK(compiler.AddOp("Twice(x: T) -> (y: T) [T: type{floats}]",
                             [](KernelContext& ctx) {
                               return ctx.Return(ctx.Input(0) + ctx.Input(0));
                             }));
    Graph graph(&compiler.ops());
    Node* x = AddScalar(graph);
    const FrontendAttributeScope scope(&graph, {{"k", "v"}});
    ASSERT_OK(NodeBuilder("y", "Twice").Input(x).Finalize(&graph));
    EXPECT_ERROR(Compiler().Lower(graph), "Twice");
    ASSERT_OK_AND_ASSIGN(module, compiler.Lower(graph));
  }
  const Instruction* sum = module->entry()->root()->operand(0);
  EXPECT_EQ(sum->opcode(), Opcode::kAdd);
  EXPECT_EQ(sum->attributes().Find("k"), "v");
}

TEST(Lower, TakesTheOptionsOfLoad) {
  const Compiler compiler;
  Graph graph;
  ASSERT_OK(NodeBuilder("y", "Neg").Input(AddScalar(graph)).Finalize(&graph));
  EXPECT_ERROR(compiler.Lower(graph, {.graph = {.fetches = {"z"}}}), "'z'");
  ASSERT_OK_AND_ASSIGN(const auto module,
                       compiler.Lower(graph, {.graph = {.fetches = {"x"}}}));
  EXPECT_EQ(module->Count(Opcode::kNegate), 0);
  Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_EQ(
      compiler.Lower(graph, {.cancellation = &cancellation}).status().code(),
      absl::StatusCode::kCancelled);
}

TEST(Lower, RefusesAnUnfinishedGraph) {
  Graph graph;
  EXPECT_FALSE(Compiler().Lower(graph).ok());
  ASSERT_OK(NodeBuilder("y", "Neg")
                .Input(NodeBuilder::NodeOut("later", 0, tf::DT_FLOAT))
                .Finalize(&graph));
  EXPECT_ERROR(Compiler().Lower(graph), "later");
}

}  // namespace
}  // namespace hlopipe
