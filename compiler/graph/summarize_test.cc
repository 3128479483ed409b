#include "compiler/graph/summarize.h"

#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/tag.h"
#include "compiler/graph/test_util.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

GraphSummary Summary() {
  auto meta_graph = ProtoFromText<tf::MetaGraphDef>(R"(
      signature_def { key: "s" value { inputs { key: "in" value { name: "x:0" dtype: DT_FLOAT } } } })");
  tf::GraphDef& graph = *meta_graph.mutable_graph_def() = GraphDefFromLines(R"(
      x = Placeholder() dtype=float
      a = Neg(x) T=float
      odd = Mystery(a)
      unused = Const()
      init = NoOp())");
  AddNodeAttr("shape", PartialTensorShape({-1, 2}), graph.mutable_node(0));
  *graph.mutable_library()->add_function() = ProtoFromText<tf::FunctionDef>(
      "signature { name: 'f' } node_def { op: 'Neg' }");
  EXPECT_OK(TagNodes({.op = "Neg", .set = {{"k", "a\nb"}}}, &graph));
  return SummarizeGraph(meta_graph);
}

TEST(SummarizeTest, PrintsText) {
  EXPECT_EQ(SummaryToText(Summary()), R"(Nodes: 5
Inputs of s:
  x:0 (in) float[]
Likely feeds:
  x (Placeholder) float[?,2]
Likely fetches:
  odd (Mystery)
Nodes by op:
      2 Neg
      1 Const
      1 Mystery
      1 NoOp
      1 Placeholder
Nodes by tag:
      2 k=a\nb
Nodes by function:
      1 f
)");
}

TEST(SummarizeTest, PrintsJson) {
  const auto without_layout = [](std::string json) {
    std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
    return json;
  };
  EXPECT_EQ(without_layout(SummaryToJson(Summary())), without_layout(R"({
  "nodes": 5,
  "feeds": [{"name": "x", "op": "Placeholder", "type": "float", "shape": "[?,2]"}],
  "fetches": [{"name": "odd", "op": "Mystery", "type": null, "shape": null}],
  "signatures": {"s": {"inputs": [{"name": "x:0", "key": "in", "type": "float", "shape": "[]"}], "outputs": []}},
  "ops": {"Const": 1, "Mystery": 1, "Neg": 2, "NoOp": 1, "Placeholder": 1},
  "tags": {"k": {"a\nb": 2}},
  "functions": {"f": 1}
}
)"));
}

}  // namespace
}  // namespace hlopipe
