#include "compiler/graph/validate.h"

#include <string>
#include <vector>

#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/test_util.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <typename Proto>
std::vector<std::string> Problems(const Proto& graph) {
  std::vector<std::string> lines;
  for (const GraphProblem& problem : ValidateGraph(graph))
    lines.push_back((problem.is_warning ? "warning: " : "") + problem.message);
  return lines;
}

TEST(ValidateTest, AcceptsALoop) {
  EXPECT_THAT(Problems(GraphDefFromLines(R"(
      merge = Merge(x, next) T=float N=2
      next = NextIteration(merge) T=float
      x = Placeholder() dtype=float)")),
              IsEmpty());
}

TEST(ValidateTest, RefusesAGraphForNewerReaders) {
  tf::GraphDef graph;
  graph.mutable_versions()->set_min_consumer(9000);
  EXPECT_THAT(Problems(graph), ElementsAre(HasSubstr("version 9000")));
}

TEST(ValidateTest, ReportsEveryProblemWithItsNode) {
  EXPECT_THAT(
      Problems(GraphDefFromLines(R"(
      input = Placeholder() dtype=float
      input = NoOp()
      odd = Mystery(input)
      a = Neg(odd:4) T=float future=1
      b = Cast(inpot, ^ghost) Truncate=1 SrcT=float
      c = AddV2(input:1) T=float
      d = Neg(input) T=int32 _XlaFrontendAttributes=1
      _e = Neg(_e) T=float)")),
      ElementsAre(
          "node 'input' (NoOp): another node has the same name",
          "warning: node 'odd' (Mystery): unknown op 'Mystery'",
          "warning: node 'a' (Neg): the op has no attribute 'future'",
          "node 'b' (Cast): attribute 'DstT' is missing",
          HasSubstr("node 'b' (Cast): attribute 'Truncate': expected"),
          HasSubstr(
              "input 'inpot': there is no node 'inpot'; did you mean 'input'?"),
          HasSubstr("input '^ghost': there is no node"),
          "node 'c' (AddV2): input 'input:1': node 'input' has no output 1",
          "node 'c' (AddV2): expected 2 inputs, but got 1",
          HasSubstr("node 'd' (Neg): attribute '_XlaFrontendAttributes'"),
          "node 'd' (Neg): input 0 must be int32, but 'input' is float",
          HasSubstr("node '_e' (Neg): the name does not match"),
          HasSubstr("node '_e' (Neg): it depends on itself")));
}

TEST(ValidateTest, ChecksFunctions) {
  auto graph = ProtoFromText<tf::GraphDef>(R"(library { function {
      signature {
        name: "f"
        input_arg { name: "x" type: DT_FLOAT }
        output_arg { name: "y" type: DT_FLOAT }
        output_arg { name: "z" type: DT_FLOAT }
      }
      ret { key: "y" value: "again:y:0" }
      control_ret { key: "c" value: "ghost" } } })");
  *graph.mutable_library()->mutable_function(0)->mutable_node_def() =
      GraphDefFromLines(R"(
      parts = Unpack(x) T=float num=2
      sum = AddN(parts:output, x, ^x) T=float N=3
      again = f(sum:sum:0)
      a = AddN(parts:out:0, parts:output:2, parts) T=float N=3
      b = LogicalNot(parts:output:1))")
          .node();
  EXPECT_THAT(
      Problems(graph),
      ElementsAre(HasSubstr("function 'f': node 'a' (AddN): input "
                            "'parts:out:0': node 'parts' has no output 'out'"),
                  HasSubstr("has no output 2"), HasSubstr("node:output:index"),
                  HasSubstr("must be bool"),
                  "function 'f': result 'z' has no value",
                  HasSubstr("control result 'c': there is no node"),
                  HasSubstr("warning: function 'f': it is recursive")));
}

TEST(ValidateTest, ChecksContentsAndReferences) {
  EXPECT_THAT(Problems(ProtoFromText<tf::MetaGraphDef>(R"(
      graph_def { node {
        name: "n" op: "NoOp"
        attr { key: "_f" value { func { name: "absent" } } }
        attr { key: "_s" value { list { shape { dim { size: -2 } } } } }
        attr { key: "_t" value { tensor { dtype: DT_FLOAT tensor_content: "a" } } } } }
      signature_def { key: "s" value { outputs { key: "k" value { name: "n:0" } } } }
      collection_def { key: "c" value { node_list { value: ["n", "ghost"] } } })")),
              ElementsAre(HasSubstr("'_s': shape [-2]"),
                          HasSubstr("'_t': a tensor float[] needs 4"),
                          HasSubstr("no function 'absent'"),
                          "signature 's', key 'k': node 'n' has no output 0",
                          "collection 'c': there is no node 'ghost'"));
}

}  // namespace
}  // namespace hlopipe
