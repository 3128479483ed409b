#include "compiler/graph/transform.h"

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_scope.h"
#include "compiler/graph/frames.h"
#include "compiler/graph/proto/collection.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto_io.h"
#include "compiler/graph/test_util.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::string_view kTower = R"(
    x = Placeholder() dtype=float
    y = Placeholder() dtype=float
    init = NoOp()
    a/sum = AddV2(a/neg, x, ^init) T=float
    a/neg = Neg(x) T=float
    a/done = NoOp(^a/sum)
    ab = Neg(y) T=float
    out = Mul(a/sum, ab) T=float)";

// The counter does not depend on x.
constexpr std::string_view kLoop = R"(
    x = Placeholder() dtype=float
    y = Placeholder() dtype=float
    go = Placeholder() dtype=bool
    a/go = Enter(go) T=bool frame_name=a/frame
    a/cond = LoopCond(a/go)
    a/enter = Enter(x) T=float frame_name=a/frame
    a/merge = Merge(a/enter, a/next) T=float N=2
    a/switch = Switch(a/merge, a/cond) T=float
    a/next = NextIteration(a/switch:1) T=float
    a/exit = Exit(a/switch) T=float)";

const CopyOptions kAToB = {.src_scope = "a", .dst_scope = "b/"};

OutputTensor At(const Graph& graph, std::string_view name) {
  return graph.LookUpTensor(name).value();
}

absl::StatusOr<TransformResult> CopyA(const Graph& source, Graph& destination,
                                      const Transformer& transformer = {}) {
  return transformer.Transform(source, NodesInScope(source, "a"), {},
                               &destination, kAToB);
}

std::vector<Node*> Without(std::vector<Node*> nodes, std::string_view name) {
  std::erase_if(nodes, [&](const Node* node) { return node->name() == name; });
  return nodes;
}

TEST(TransformTest, KeepsOutsideInputsInTheSameGraph) {
  const auto graph = GraphFromLines(kTower);
  ASSERT_OK_AND_ASSIGN(const TransformResult result, CopyA(*graph, *graph));
  EXPECT_THAT(Wiring(*graph, 8), ElementsAre("b/sum(b/neg, x, ^init)",
                                             "b/neg(x)", "b/done(^b/sum)"));
  EXPECT_EQ(result.Transformed(At(*graph, "a/neg")), At(*graph, "b/neg"));
  EXPECT_EQ(result.Original(At(*graph, "b/neg")), At(*graph, "a/neg"));
  EXPECT_EQ(result.Transformed(graph->FindNode("x")), nullptr);
  EXPECT_EQ(result.Transformed(graph->FindNode("b/neg")), nullptr);
  EXPECT_EQ(result.Original(graph->FindNode("a/neg")), nullptr);
  ASSERT_OK(CopyA(*graph, *graph));
  EXPECT_EQ(Wiring(*graph)[11], "b/sum_1(b/neg_1, x, ^init)");
}

TEST(TransformTest, AnOldPlaceholderOfUnknownShapeDoesNotBecomeAScalar) {
  const auto tower = GraphFromLines(kTower);
  tower->FindNode("x")->SetAttr("shape", TensorShape());
  ASSERT_OK_AND_ASSIGN(tf::GraphDef old, tower->ToGraphDef());
  old.mutable_versions()->set_producer(21);
  ASSERT_OK_AND_ASSIGN(const auto source, Graph::FromGraphDef(old));
  Graph destination;
  ASSERT_OK(CopyA(*source, destination));
  EXPECT_TRUE(destination.FindNode("b/x")
                  ->attrs()
                  .Find("shape")
                  ->shape()
                  .unknown_rank());
}

TEST(TransformTest, MakesOnePlaceholderPerTensorInAnotherGraph) {
  const auto source = GraphFromLines(kTower);
  source->FindNode("x")->SetAttr("shape", PartialTensorShape({-1, 2}));
  Graph destination;
  ASSERT_OK_AND_ASSIGN(const TransformResult result,
                       CopyA(*source, destination));
  EXPECT_THAT(Wiring(destination), ElementsAre("b/x()", "b/sum(b/neg, b/x)",
                                               "b/neg(b/x)", "b/done(^b/sum)"));
  EXPECT_EQ(SummarizeAttrs(destination.FindNode("b/x")->def().attr()),
            "dtype=float, shape=[?,2]");
  EXPECT_EQ(result.Transformed(destination.FindNode("b/done")), nullptr);
}

TEST(TransformTest, CopiesAWholeGraphIntoItself) {
  const auto graph = GraphFromLines("n = NoOp()\n n_1 = NoOp(^n)");
  ASSERT_OK(Copy(*graph, graph->nodes(), graph.get()));
  EXPECT_THAT(Wiring(*graph, 2), ElementsAre("n_2()", "n_1_1(^n_2)"));
}

TEST(TransformTest, NewNamesAvoidThoseOfLaterCopies) {
  const auto graph = GraphFromLines(
      "b/n = NoOp()\n a/n = NoOp()\n a/n_1 = NoOp()\n a = NoOp()\n a/a = "
      "NoOp()");
  const std::vector<Node*> nodes = NodesInScope(*graph, "a");
  Graph other;
  ASSERT_OK(Copy(*graph, nodes, &other, {.src_scope = "a"}));
  EXPECT_THAT(Wiring(other), ElementsAre("n()", "n_1()", "a_1()", "a()"));
  ASSERT_OK(CopyA(*graph, *graph));
  EXPECT_THAT(Wiring(*graph, 5),
              ElementsAre("b/n_2()", "b/n_1()", "b()", "b/a()"));
}

TEST(TransformTest, ReplacesInputs) {
  const auto graph = GraphFromLines(kTower);
  ASSERT_OK(CopyWithInputReplacements(*graph, NodesInScope(*graph, "a"),
                                      {{At(*graph, "x"), At(*graph, "y")},
                                       {At(*graph, "a/neg"), At(*graph, "ab")}},
                                      graph.get(), kAToB));
  EXPECT_THAT(Wiring(*graph, 8),
              ElementsAre("b/sum(ab, y, ^init)", "b/neg(y)", "b/done(^b/sum)"));
}

TEST(TransformTest, FailsWithoutATrace) {
  const auto graph = GraphFromLines(kLoop);
  const std::vector<Node*> nodes = NodesInScope(*graph, "a");
  EXPECT_ERROR(CopyWithInputReplacements(*graph, nodes,
                                         {{At(*graph, "x"), At(*graph, "go")}},
                                         graph.get(), kAToB),
               "node 'a/enter' (Enter): ");
  EXPECT_ERROR(CopyWithInputReplacements(*graph, nodes, {{At(*graph, "x"), {}}},
                                         graph.get()),
               "a replacement must");
  EXPECT_ERROR(Copy(*graph, graph->nodes(), graph.get(), kAToB),
               "node 'x' (Placeholder): it is not in the scope 'a'");
  EXPECT_ERROR(Copy(*graph, {nodes[0], nodes[0]}, graph.get()), "twice");
  EXPECT_ERROR(Copy(*graph, std::vector<Node*>(1), graph.get()), "null");
  EXPECT_ERROR(Copy(*graph, nodes, graph.get(), {.dst_scope = "b c"}),
               "not a valid name");
  EXPECT_EQ(graph->ToGraphDef()->node_size(), 10);
  EXPECT_EQ(graph->FindNode("go")->out_edges().size(), 1);
}

TEST(TransformTest, AnInputThatCannotBeResolvedNamesTheOp) {
  const auto source = GraphFromLines("odd = Mystery()\n a/n = Mystery(odd)");
  Graph destination;
  EXPECT_ERROR(
      CopyA(*source, destination),
      "node 'a/n' (Mystery): the type of its input 'odd:0' is unknown");
  ASSERT_OK(source->AddNode(NodeDefFromLine("a/open = Neg(later) T=float")));
  EXPECT_ERROR(CopyA(*source, *source),
               "node 'a/open' (Neg): input 'later' names no node");
}

TEST(TransformTest, CopiesLoopsInAnyOrder) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    const auto graph = GraphFromLines(kLoop);
    std::vector<Node*> nodes = NodesInScope(*graph, "a");
    absl::c_shuffle(nodes, random);
    ASSERT_OK(Copy(*graph, nodes, graph.get(), kAToB));
    ASSERT_OK(Copy(*graph, nodes, graph.get(), kAToB));
    EXPECT_EQ(graph->FindNode("b/merge")->input(1), At(*graph, "b/next"));
    EXPECT_EQ(FrameName(*graph->FindNode("b/go")), "b/frame");
    EXPECT_EQ(FrameName(*graph->FindNode("b/enter")), "b/frame");
    EXPECT_EQ(FrameName(*graph->FindNode("b/enter_1")), "b/frame_1");
  }
}

TEST(TransformTest, APartOfALoopStaysInItsFrame) {
  const auto graph = GraphFromLines(kLoop);
  const std::vector<Node*> nodes =
      Without(Without(NodesInScope(*graph, "a"), "a/go"), "a/cond");
  Graph other;
  EXPECT_ERROR(Copy(*graph, nodes, &other, kAToB),
               "node 'a/switch' (Switch): its input 'a/cond' is a part of the "
               "same loop");
  ASSERT_OK(Copy(*graph, nodes, graph.get(), kAToB));
  EXPECT_EQ(FrameName(*graph->FindNode("b/enter")), "a/frame");
}

TEST(TransformTest, FindsNestedFrames) {
  const auto graph = GraphFromLines(R"(
      x = Source()
      a = Enter(x) frame_name=outer
      b = Enter(a) frame_name=inner
      c = Exit(b)
      d = Exit(c)
      e = Sink(d))");
  std::vector<std::string> found;
  for (const NodeFrames& frames : FindFrames(*graph))
    found.push_back(absl::StrCat(frames.outermost, ":", frames.output));
  EXPECT_THAT(found, ElementsAre(":", "outer:outer", "outer:inner",
                                 "outer:outer", "outer:", ":"));
}

TEST(TransformTest, AttributesStayOrFollow) {
  const auto graph = GraphFromLines(R"(
      x = NoOp()
      a/own = Mystery() shared_name=a/own _output_shapes=1 _note=1
      a/shared = Mystery() shared_name=table)");
  graph->FindNode("a/own")->SetAttr("_class",
                                    std::vector{"loc:@a/shared", "loc:@x"});
  graph->FindNode("a/shared")->SetAttr("_class", std::vector{"loc:@x"});
  Graph other;
  ASSERT_OK(CopyA(*graph, other));
  ASSERT_OK(CopyA(*graph, *graph));
  EXPECT_EQ(
      SummarizeAttrs(graph->FindNode("b/own")->def().attr()),
      R"(_class=["loc:@b/shared", "loc:@x"], _note=1, shared_name="b/own")");
  EXPECT_EQ(SummarizeAttrs(other.FindNode("b/shared")->def().attr()),
            R"(shared_name="table")");
}

TEST(TransformTest, HintsStayAndScopesApply) {
  Graph graph;
  {
    FrontendAttributeScope scope(&graph, {{"k", "own"}});
    ASSERT_OK(graph.AddNode(NodeDefFromLine("a/n = NoOp()")));
  }
  FrontendAttributeScope scope(&graph, {{"k", "scope"}, {"tower", "b"}});
  ASSERT_OK(CopyA(graph, graph));
  EXPECT_EQ(HintsOf(graph.FindNode("b/n")->def()), "k=own,tower=b");
}

TEST(TransformTest, FunctionsGoAlong) {
  ASSERT_OK_AND_ASSIGN(const auto source,
                       Graph::FromGraphDef(ProtoFromText<tf::GraphDef>(R"(
      node { name: "a/call" op: "Call" attr { key: "f" value { func { name: "f" } } } }
      library {
        function { signature { name: "f" } node_def { op: "g" } }
        function { signature { name: "g" } node_def { op: "f" } }
        function { signature { name: "dg" } }
        function { signature { name: "unused" } }
        gradient { function_name: "g" gradient_func: "dg" }
      })")));
  Graph destination, conflicting;
  ASSERT_OK(CopyA(*source, destination));
  ASSERT_OK(CopyA(*source, destination));
  EXPECT_EQ(destination.library().function_size(), 3);
  EXPECT_EQ(destination.library().gradient_size(), 1);
  ASSERT_OK(conflicting.AddFunction(
      ProtoFromText<tf::FunctionDef>("signature { name: 'g' }")));
  EXPECT_ERROR(CopyA(*source, conflicting),
               "two different functions named 'g'");
}

TEST(TransformTest, CopiesJoinCollections) {
  const auto graph = GraphFromLines(kTower);
  for (std::string_view name : {"losses", "mine", "a/inner"}) {
    ASSERT_OK(graph->AddToCollection(
        name, ProtoFromText<tf::CollectionDef>(
                  "node_list { value: ['a/sum:0', 'a/done', 'x:0'] }")));
  }
  ASSERT_OK(graph->AddToCollection("untouched", graph->FindNode("x")));
  ASSERT_OK(CopyA(*graph, *graph));
  EXPECT_THAT(graph->CollectionNames(),
              ElementsAre("a/inner", "b/inner", "b/mine", "losses", "mine",
                          "untouched"));
  EXPECT_THAT(graph->FindCollection("b/mine")->node_list().value(),
              ElementsAre("b/sum:0", "b/done"));
  EXPECT_THAT(graph->FindCollection("losses")->node_list().value(),
              ElementsAre("a/sum:0", "a/done", "x:0", "b/sum:0", "b/done"));
}

// Checks the copy in another graph of a member of a collection; "" for none.
template <typename Message>
void ExpectCopy(std::string_view collection, std::string_view original,
                std::string_view expected) {
  const auto source = GraphFromLines(kLoop);
  tf::CollectionDef members;
  members.mutable_bytes_list()->add_value(
      ProtoFromText<Message>(original).SerializeAsString());
  ASSERT_OK(source->AddToCollection(collection, members));
  Graph destination;
  ASSERT_OK(CopyA(*source, destination));
  const tf::CollectionDef* copies = destination.FindCollection(collection);
  Message copy;
  ASSERT_TRUE(copy.ParseFromString(
      copies != nullptr ? copies->bytes_list().value(0) : ""));
  EXPECT_EQ(copy.DebugString(), ProtoFromText<Message>(expected).DebugString());
}

TEST(TransformTest, SerializedMembersAreRewritten) {
  ExpectCopy<tf::VariableDef>(
      "variables",
      "variable_name: 'a/enter:0' initializer_name: 'a/go' initial_value_name: "
      "'x:0' trainable: true",
      "variable_name: 'b/enter:0' initializer_name: 'b/go' initial_value_name: "
      "'b/x:0' trainable: true");
  ExpectCopy<tf::VariableDef>("variables", "variable_name: 'x:0'", "");
  ExpectCopy<tf::VariableDef>(
      "variables", "variable_name: 'a/go:0' initializer_name: 'y'", "");
  ExpectCopy<tf::SaverDef>("savers",
                           "filename_tensor_name: 'a/go:0' save_tensor_name: "
                           "'a/exit:0' restore_op_name: 'a/next'",
                           "filename_tensor_name: 'b/go:0' save_tensor_name: "
                           "'b/exit:0' restore_op_name: 'b/next'");
  ExpectCopy<tf::QueueRunnerDef>(
      "queue_runners",
      "queue_name: 'x:0' enqueue_op_name: ['a/go', 'y'] close_op_name: "
      "'a/exit' cancel_op_name: 'a/next'",
      "queue_name: 'b/x:0' enqueue_op_name: 'b/go' close_op_name: 'b/exit' "
      "cancel_op_name: 'b/next'");
  ExpectCopy<tf::WhileContextDef>("while_context", R"(
      context_name: "a/frame" pivot_name: "a/cond:0" pivot_for_pred_name: "a/merge:0"
      pivot_for_body_name: "a/switch:1" loop_exit_names: "a/exit:0"
      values_def { values: ["a/go:0", "go:0", "y:0"] external_values { key: "go:0" value: "a/go:0" } }
      nested_contexts { cond_ctxt { context_name: "a/if" pred_name: "a/go:0" pivot_name: "a/go:0" } }
      nested_contexts { cond_ctxt { pivot_name: "y:0" } })",
                                  R"(
      context_name: "b/frame" pivot_name: "b/cond:0" pivot_for_pred_name: "b/merge:0"
      pivot_for_body_name: "b/switch:1" loop_exit_names: "b/exit:0"
      values_def { values: ["b/go:0", "b/go_1:0"] external_values { key: "b/go_1:0" value: "b/go:0" } }
      nested_contexts { cond_ctxt { context_name: "b/if" pred_name: "b/go:0" pivot_name: "b/go:0" values_def {} } })");
}

TEST(TransformTest, HandlersCanBeReplaced) {
  const auto graph = GraphFromLines(kTower);
  ASSERT_OK(graph->AddToCollection("losses", At(*graph, "a/sum")));
  const Transformer transformer = {
      .op_handler =
          [](TransformContext& context, const Node& original,
             tf::NodeDef* copy) {
            copy->set_device("/gpu:1");
            return CopyOp(context, original, copy);
          },
      .control_input_handler =
          [&](TransformContext&, const Edge&) { return graph->FindNode("y"); },
      .outside_input_handler = ReplaceInputWithPlaceholder,
      .collection_handler = [](auto&&...) { return NamedCollection(); },
  };
  ASSERT_OK(CopyA(*graph, *graph, transformer));
  EXPECT_EQ(Wiring(*graph)[9], "b/sum(b/neg, b/x, ^y)");
  EXPECT_EQ(graph->FindNode("b/sum")->def().device(), "/gpu:1");
  EXPECT_EQ(graph->GetCollection("losses")->size(), 1);

  Graph other;
  EXPECT_ERROR(CopyA(*graph, other, transformer),
               "node 'a/sum' (AddV2): nothing in the destination graph stands "
               "for its input 'init'");
  EXPECT_THAT(other.nodes(), IsEmpty());
}

TEST(GraphReplaceTest, CopiesOnlyWhatIsBetween) {
  const auto graph = GraphFromLines(kTower);
  const OutputTensor x = At(*graph, "x"), y = At(*graph, "y"),
                     ab = At(*graph, "ab");
  EXPECT_ERROR(GraphReplace(graph.get(), {ab}, {{x, y}}), "no target depends");
  EXPECT_ERROR(GraphReplace(graph.get(), {OutputTensor()}, {{x, y}}),
               "target: the node is null");
  ASSERT_OK_AND_ASSIGN(
      const auto replaced,
      GraphReplace(graph.get(), {At(*graph, "out"), ab, x}, {{x, y}}));
  EXPECT_THAT(replaced, ElementsAre(At(*graph, "out_1"), ab, y));
  EXPECT_THAT(Wiring(*graph, 8),
              ElementsAre("a/sum_1(a/neg_1, y, ^init)", "a/neg_1(y)",
                          "out_1(a/sum_1, ab)"));
}

TEST(GraphReplaceTest, CopiesALoopWhole) {
  const auto graph = GraphFromLines(kLoop);
  ASSERT_OK(GraphReplace(graph.get(), {At(*graph, "a/exit")},
                         {{At(*graph, "x"), At(*graph, "y")}}, kAToB));
  EXPECT_EQ(NodesInScope(*graph, "b").size(), 7);
  EXPECT_EQ(FrameName(*graph->FindNode("b/go")), "b/frame");
}

TEST(GraphReplaceTest, TakesALongChain) {
  constexpr int kLength = 100000;
  const auto graph = GraphFromLines("y = Mystery()\n n0 = Mystery()");
  tf::NodeDef def = NodeDefFromLine("n = Mystery(n)");
  for (int i = 1; i <= kLength; ++i) {
    def.set_name(absl::StrCat("n", i));
    def.set_input(0, graph->nodes().back()->name());
    ASSERT_OK(graph->AddNode(def));
  }
  ASSERT_OK(GraphReplace(graph.get(), {At(*graph, def.name())},
                         {{At(*graph, "n0"), At(*graph, "y")}}));
  EXPECT_EQ(graph->num_nodes(), 2 + 2 * kLength);
}

}  // namespace
}  // namespace hlopipe
