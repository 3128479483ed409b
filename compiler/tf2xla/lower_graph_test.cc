#include "compiler/tf2xla/lower_graph.h"

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/tf2xla/config_flags.h"
#include "compiler/tf2xla/graph_text.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "compiler/tf2xla/kernels/builtin_kernels.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/eval/evaluator.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

constexpr char kX[] = "x = Placeholder() dtype=float\n";

// "opcode op_name {attributes}sharding", for all but plumbing.
std::multiset<std::string> Work(const LoweredGraph& lowered) {
  std::multiset<std::string> work;
  for (const Computation* computation : lowered.module->computations()) {
    for (const Instruction* i : computation->instructions()) {
      if (IsPlumbing(i->opcode())) continue;
      work.insert(absl::StrCat(i->opcode(), " ", i->metadata().fields().op_name,
                               " ", i->attributes().ToString(),
                               i->sharding().ToString()));
    }
  }
  return work;
}

std::multiset<std::string> Work(const GraphCase& test,
                                const LowerOptions& options = {}) {
  return Work(LowerCase(test, options).value());
}

TEST(ScopeTest, EachInstructionHasItsNodesHintsAndNoOthers) {
  EXPECT_THAT(Work({absl::StrCat(kX, R"(
                      two = Const(f32[] 2) @of=two
                      shape = Shape(x) @of=shape
                      same = Reshape(x, shape) @of=same
                      y = Mul(same, two) @of=y
                      z = Neg(y))"),
                    {"x = f32[3] {1,2,3}"},
                    {"z"}}),
              UnorderedElementsAre(R"(constant two {of="two"})",
                                   R"(broadcast y {of="y"})",
                                   R"(multiply y {of="y"})", "negate z {}"));
}

constexpr char kNestedCalls[] = R"(
  def inner(x: float) -> (y: float) {
    y = Neg(x) @a=3
  }
  def outer(x: float) -> (z: float) {
    call = inner(x) @a=2 @b=2
    z = Neg(call)
  }
  x = Placeholder() dtype=float
  first = outer(x) @a=1 @c=1 _XlaSharding=\x08\x01\x22\x01\x02
  second = inner(first)
)";

TEST(ScopeTest, CallsNestAndTheInnerValueWins) {
  EXPECT_THAT(
      Work({kNestedCalls, {"x = f32[] 1"}, {"second"}}),
      UnorderedElementsAre(
          R"(negate first/call/y {a="3",b="2",c="1"}{maximal device=2})",
          R"(negate first/z {a="1",c="1"}{maximal device=2})",
          R"(negate second/y {a="3"})"));
}

TEST(ScopeTest, APinnedKeyStaysOnItsCall) {
  AttributePolicies policies;
  policies.Set("b", Policy::kPin);
  const GraphCase test = {
      absl::StrReplaceAll(kNestedCalls,
                          {{R"(_XlaSharding=\x08\x01\x22\x01\x02)", ""}}),
      {"x = f32[] 1"},
      {"first = f32[] 1"}};
  ExpectGraphs({test}, {.policies = &policies});
  EXPECT_THAT(Work(test, {.policies = &policies}),
              UnorderedElementsAre(R"(call first/call {a="2",b="2",c="1"})",
                                   R"(negate first/call/y {a="3",c="1"})",
                                   R"(negate first/z {a="1",c="1"})"));
}

TEST(ShardingTest, ANodeThatOnlyPassesAValueOnLeavesAMarker) {
  const GraphCase test = {absl::StrCat(kX, R"(
      same = Identity(x) @a=1 _XlaSharding=\x08\x01\x22\x01\x02
      again = Identity(same) _XlaSharding=\x08\x01\x22\x01\x02
      both = IdentityN(again, x) _XlaSharding=\x08\x02\x2a\x00\x2a\x05\x08\x01\x22\x01\x03
      y = AddV2(both, both:1))"),
                          {"x = f32[] 2"},
                          {"y = f32[] 4"}};
  ExpectGraphs({test});
  EXPECT_THAT(Work(test),
              UnorderedElementsAre(
                  R"(custom-call same {a="1"}{maximal device=2})",
                  "custom-call both {}{replicated}",
                  "custom-call both {}{maximal device=3}", "add y {}"));
}

TEST(ShardingTest, AnXlaShardingOpMayHaveItInItsSignature) {
  EXPECT_THAT(Work({absl::StrCat(kX, R"(
                      y = XlaSharding(x) sharding=\x08\x01\x22\x01\x02)"),
                    {"x = f32[] 2"},
                    {"y"}}),
              ElementsAre("custom-call y {}{maximal device=2}"));
}

TEST(ShardingTest, TheArgumentsOfAFunctionKeepTheirs) {
  ASSERT_OK_AND_ASSIGN(tf::GraphDef graph,
                       internal::ParseGraphText(R"(
      def f(a: float, v: resource, b: float) -> (y: float) {
        read = ReadVariableOp(v) dtype=float
        y = AddN(a, read, b)
      }
      x = Const(f32[] 1)
      v = VarHandleOp() dtype=float shape=[]
      assign = AssignVariableOp(v, x)
      y = f(x, v, x, ^assign)
      for_a = NoOp() _XlaSharding=\x08\x01\x22\x01\x02 @of=a
      for_v = NoOp() _XlaSharding=\x08\x01\x22\x01\x03
      for_b = NoOp() @of=b)",
                                                BuiltinOps()));
  auto& arguments =
      *graph.mutable_library()->mutable_function(0)->mutable_arg_attr();
  for (int i = 0; i < 3; ++i)
    arguments[i].mutable_attr()->swap(
        *graph.mutable_node(4 + i)->mutable_attr());
  tf::Config config;
  config.add_fetch()->mutable_id()->set_node_name("y");
  Audit audit;
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered,
                       LowerGraph(graph, config, {.audit = &audit}));
  EXPECT_THAT(
      Work(lowered),
      testing::IsSupersetOf({R"(custom-call y/a {of="a"}{maximal device=2})",
                             "custom-call y/read {}{maximal device=3}"}));
  ASSERT_EQ(audit.events().size(), 1);
  EXPECT_EQ(audit.events()[0].kind, AuditEvent::Kind::kEliminated);
  EXPECT_EQ(audit.events()[0].instruction, "y/b");
}

TEST(ShardingTest, OneThatFitsNoResultIsReported) {
  std::vector<std::string> warnings;
  // Each splits a vector over two devices.
  EXPECT_OK(LowerCase(
      {absl::StrReplaceAll(
           R"(
         x = Placeholder() dtype=float SPLIT
         v = VarHandleOp() dtype=float shape=[] SPLIT
         assign = AssignVariableOp(v, x)
         y = Neg(x, ^assign) SPLIT)",
           {{"SPLIT", R"(_XlaSharding=\x08\x03\x1a\x01\x02\x22\x02\x00\x01)"}}),
       {"x = f32[] 2"},
       {"y"}},
      {.warn = [&](std::string_view text) { warnings.emplace_back(text); }}));
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("node 'x' fits none"),
                                    testing::HasSubstr("node 'v' fits none"),
                                    testing::HasSubstr("node 'y' fits none")));
}

TEST(ShardingTest, VariablesAndListsKeepTheirs) {
  const GraphCase test = {absl::StrCat(kX, R"(
      v = VarHandleOp() dtype=float shape=[] _XlaSharding=\x08\x01\x22\x01\x02
      assign = AssignVariableOp(v, x)
      read = ReadVariableOp(v, ^assign) dtype=float
      any = Const(s32[] -1)
      rows = Pack(read)
      list = TensorListFromTensor(rows, any) _XlaSharding=\x08\x01\x22\x01\x03
      y = TensorListStack(list, any) element_dtype=float)"),
                          {"x = f32[] 2"},
                          {"y = f32[1] {2}"}};
  ExpectGraphs({test});
  EXPECT_THAT(Work(test),
              testing::IsSupersetOf({"custom-call assign {}{maximal device=2}",
                                     "custom-call list {}{maximal device=3}"}));
}

TEST(ShardingTest, ThatOfALoopInvariantIsKept) {
  const GraphCase test = {absl::StrCat(kX, R"(
      def test(x: float) -> (go: bool) {
        go = Less(x, x)
      }
      def step(x: float) -> (same: float) {
        same = Identity(x) _XlaSharding=\x08\x01\x22\x01\x02
      }
      loop = While(x) cond=test body=step
      enter = Enter(loop) frame_name=f
      merge = Merge(enter, next)
      less = Less(merge, merge)
      cond = LoopCond(less)
      switch = Switch(merge, cond) T=float
      next = NextIteration(switch:1) T=float _XlaSharding=\x08\x01\x22\x01\x03
      y = Exit(switch))"),
                          {"x = f32[] 2"},
                          {"y = f32[] 2"}};
  ExpectGraphs({test});
  EXPECT_THAT(Work(test), testing::IsSupersetOf(
                              {"custom-call loop/same {}{maximal device=2}",
                               "custom-call next {}{maximal device=3}"}));
}

TEST(ShardingTest, AMarkerHidesNoValueAtCompileTime) {
  ExpectGraphs({{absl::StrCat(kX, R"(
      sizes = Const(s32[1] {1})
      same = Identity(sizes) _XlaSharding=\x08\x01\x22\x01\x02
      y = Reshape(x, same))"),
                 {"x = f32[] 2"},
                 {"y = f32[1] {2}"}}});
}

TEST(RandomTest, OnlyOpsWithoutASeedAreLeftToTheBackend) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered,
                       LowerCase({R"(
      shape = Const(s32[1] {2})
      fresh = RandomUniform(shape) dtype=float
      a = RandomUniform(shape) dtype=float seed=87654321 seed2=1
      b = RandomUniform(shape) dtype=float seed=87654321 seed2=1)",
                                  {},
                                  {"fresh", "a", "b"}}));
  EXPECT_EQ(lowered.module->Count(Opcode::kRng), 1);
  // Without this, each run would give the same numbers.
  EXPECT_EQ(lowered.module->Count(Opcode::kRngGetAndUpdateState), 1);
  ASSERT_OK_AND_ASSIGN(const Literal result,
                       EvaluateModule(*lowered.module, {}));
  EXPECT_EQ(result.elements()[1], result.elements()[2]);
  // TensorFlow's first number for `tf.random.uniform([2], seed=1)`.
  EXPECT_NEAR(result.elements()[1].GetDouble(0), 0.2390374, 1e-7);
}

TEST(LowerGraphTest, LowersOnlyWhatTheFetchesNeed) {
  ExpectGraphs({{R"(
    unfed = Placeholder() dtype=float
    odd = Frobnicate(unfed)
    middle = Neg(odd) T=float
    message = Const("text")
    check = Assert(odd, message) T=[string]
    y = Neg(middle, ^check, ^middle))",
                 {"middle = f32[] 2"},
                 {"y = f32[] -2", "middle = f32[] 2"}}});
}

TEST(LowerGraphTest, BasicKernels) {
  ExpectKernels({
      {"ShapeN out_type=int64",
       {"f32[2,0] {{},{}}", "f32[] 1"},
       {"s64[2] {2,0}", "s64[0] {}"}},
      {"Size", {"s8[1,2] {{1,2}}"}, {"s32[] 2"}},
      {"Rank", {"s8[1,2] {{1,2}}"}, {"s32[] 2"}},
      {"IdentityN",
       {"s8[] 1", "const s4[2] {-1,2}"},
       {"s8[] 1", "s4[2] {-1,2}"}},
      {"PlaceholderWithDefault shape=?", {"const f32[] 1"}, {"f32[] 1"}},
      {"EnsureShape shape=[-1]", {"f32[1] {1}"}, {"f32[1] {1}"}},
      {"EnsureShape shape=[2]", {"f32[1] {1}"}, {}, "not of shape [2]"},
      {"VariableShape", {"var f32[1] {1}"}, {"s32[1] {1}"}},
      {"AssignSubVariableOp", {"var f32[] 5", "f32[] 2"}, {"f32[] 3"}},
      {"AssignVariableOp", {"var f32[] 5", "s32[] 2"}, {}, "is of type f32"},
  });
}

TEST(LowerGraphTest, AUserAddsAnOpAndItsKernel) {
  OpRegistry ops;
  ASSERT_OK(ops.Register("Scale(x: T) -> (y: T) [T: type, factor: float = 2]"));
  KernelRegistry kernels = BuiltinKernels();
  kernels.Add("Scale", [](KernelContext& ctx) {
    const XlaOp x = ctx.Input(0);
    return ctx.Return(x * ScalarLike(x, ctx.Attr<float>("factor")));
  });
  kernels.Add("Neg", [](KernelContext&) { return absl::OkStatus(); });
  ExpectKernels({{"Scale", {"f32[2] {1,2}"}, {"f32[2] {2,4}"}},
                 {"Scale factor=3", {"s32[] 2"}, {"s32[] 6"}},
                 {"Neg", {"f32[] 1"}, {}, "did not set output 0"}},
                {.ops = &ops, .kernels = &kernels});
}

TEST(LowerGraphTest, ErrorsNameThePlace) {
  const auto bad = [](std::string_view nodes, std::string error) {
    return GraphCase{
        absl::StrCat(kX, nodes), {"x = f32[1] {1}"}, {"y"}, std::move(error)};
  };
  ExpectGraphs({
      bad("why = Neg(x)", "fetch 'y': there is no node 'y'"),
      bad("value = Neg(x)\n y = Neg(valeu) T=float", "did you mean 'value'?"),
      bad("y = Neg(x)\n y = Neg(x)", "two nodes are named 'y'"),
      bad("y = Neg(x:1) T=float", "node 'x' has no output 1"),
      bad("y = AddV2(x)", "node 'y' (AddV2): expected 2 inputs, but got 1"),
      bad("y = Neg(x) T=int32", "input 0 is of type float, not int32"),
      bad("y = Neg(x) colour=red", "no attribute 'colour'"),
      bad("y = Neg(x) _XlaSharding=\\xff", "not a serialized OpSharding"),
      bad("y = Neg(x) _XlaFrontendAttributes=\\xff", "_XlaFrontendAttributes"),
      bad("y = Placeholder() dtype=float", "add --feed=y"),
      bad("y = Neg(z) T=float\n z = Neg(y)", "'y' needs 'z' needs 'y'"),
      bad("y = PartitionedCall(x) f=absent Tout=[float]",
          "no function 'absent'"),
      bad("def f(x: float) -> (y: float) {\n y = f(x)\n }\n y = f(x)",
          "function 'f' is recursive"),
      bad("v = VarHandleOp() dtype=float shape=[]\n y = ReadVariableOp(v) "
          "dtype=float",
          "the variable 'v' has no value"),
      bad("a = Rellu(x)\n b = Mfcc(a)\n c = Mfcc(b)\n y = Neg(c) T=float",
          "2 ops that cannot be lowered:\n"
          "  Mfcc: node 'c' and 1 more\n"
          "  Rellu: node 'a'"),
  });
}

TEST(LowerGraphTest, TracesACompileTimeValueToItsFeed) {
  ExpectGraphs({{R"(
    def fold(x: float, shape: int32) -> (y: float) {
      twice = AddV2(shape, shape)
      y = Transpose(x, twice)
    }
    x = Placeholder() dtype=float
    size = Placeholder() dtype=int32
    minus = Neg(size)
    y = fold(x, minus))",
                 {"x = f32[2] {1,2}", "size = s32[1] {-1}"},
                 {"y"},
                 "input 1 must be known at compile time, but it depends on the "
                 "feed 'size' through 'y/twice', 'minus'"}});
}

// Function k calls function k - 1 `fanout` times.
GraphCase CallTree(int depth, int fanout) {
  std::string graph = "def f0(x: float) -> (y: float) {\n y = Neg(x)\n }\n";
  for (int k = 1; k <= depth; ++k) {
    absl::StrAppendFormat(
        &graph,
        "def f%d(x: float) -> (y: float) {\n a = f%d(x)\n y = %s(a)\n }\n", k,
        k - 1, fanout == 1 ? "Identity" : absl::StrCat("f", k - 1));
  }
  return {
      absl::StrCat(graph, kX, "y = f", depth, "(x)"), {"x = f32[] 1"}, {"y"}};
}

TEST(LowerGraphTest, BoundsNestingAndExpansion) {
  EXPECT_OK(LowerCase(CallTree(100, 1)));
  EXPECT_ERROR(LowerCase(CallTree(1000, 1)), "more than 128 deep");
  EXPECT_ERROR(LowerCase(CallTree(60, 2), {.expansion_limit = 1000}),
               "the graph expands to more than");
}

TEST(LowerGraphTest, ALongChainNeedsNoRecursion) {
  std::string graph = "n0 = Placeholder() dtype=float\n";
  for (int i = 1; i <= 50'000; ++i)
    absl::StrAppendFormat(&graph, "n%d = Neg(n%d)\n", i, i - 1);
  ExpectGraphs({{graph, {"n0 = f32[] 3"}, {"n50000 = f32[] 3"}}});
}

TEST(VariableTest, ReferencesAreReadWhereTheyEnd) {
  ExpectGraphs(
      {{R"(
    v = VariableV2() dtype=float shape=[]
    before = Identity(v)
    add = AssignAdd(v, before)
    train = NoOp(^add))",
        {"var v = f32[] 3"},
        {"before = f32[] 3", "train", "add = f32[] 6", "var v = f32[] 6"}}});
}

TEST(VariableTest, SuppliedValuesAreConstantsAndLargeOnesWeights) {
  const GraphCase test = {R"(
    v = VarHandleOp() dtype=float shape=[2]
    read = ReadVariableOp(v) dtype=float
    shape = Const(s32[2] {2,1})
    small = Const(f32[] 1)
    sum = AddV2(read, small)
    y = Reshape(sum, shape))",
                          {},
                          {"y = f32[2,1] {{2},{3}}"}};
  LowerOptions options = {.variable_value = [](std::string_view) {
    return Literal::Vector<float>({1, 2});
  }};
  ExpectGraphs({test}, options);
  options.min_weight_bytes = 8;
  ExpectGraphs({test}, options);
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerCase(test, options));
  ASSERT_EQ(lowered.weights.size(), 1);
  EXPECT_EQ(lowered.weights[0].name, "v");
}

class ConfigTest : public testing::Test {
 protected:
  absl::StatusOr<LoweredGraph> Lower(std::string_view feed = "") {
    if (!feed.empty()) *config_.add_feed() = ParseFeed(feed).value();
    chosen_ = CompleteConfig(*graph_, config_).value();
    return LowerGraph(*graph_, config_, {.owner = graph_});
  }

  const std::shared_ptr<tf::GraphDef> graph_ =
      std::make_shared<tf::GraphDef>(internal::ParseGraphText(R"(
        w = Const(f32[3] {1,2,3})
        a = Placeholder() dtype=float shape=[3]
        b = Placeholder() dtype=float shape=[-1,3]
        unused = Placeholder() dtype=float
        y = AddV2(a, w)
        z = Neg(b))")
                                         .value());
  tf::TensorProto& weights_ =
      *(*graph_->mutable_node(0)->mutable_attr())["value"].mutable_tensor();
  tf::Config config_;
  std::string chosen_;
};

TEST_F(ConfigTest, AnUnknownSizeAsksForAFeed) {
  EXPECT_ERROR(Lower(), "--feed=b:1x3");
  EXPECT_EQ(chosen_, "--feed=a --feed=b --fetch=y --fetch=z");
}

TEST_F(ConfigTest, GivenFeedsComeFirst) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, Lower("b:5x3"));
  EXPECT_EQ(lowered.module->entry()->parameter(0)->shape().ToString(),
            "f32[5,3]");
  EXPECT_EQ(chosen_, "--feed=a --fetch=y --fetch=z");
}

TEST_F(ConfigTest, AFeedMustFitItsPlaceholder) {
  EXPECT_ERROR(Lower("b:5x4"), "feed 'b': the shape [5,4] does not fit");
}

TEST_F(ConfigTest, RespectsTheVersionsOfTheGraph) {
  tf::VersionDef& versions = *graph_->mutable_versions();
  versions.set_producer(9000);
  versions.set_min_consumer(2129);
  versions.add_bad_consumers(2128);
  EXPECT_OK(Lower("b:5x3"));
  versions.add_bad_consumers(2129);
  EXPECT_ERROR(Lower(), "rules out readers of version 2129 (bad_consumers)");
  versions.set_min_consumer(2130);
  EXPECT_ERROR(Lower(), "needs a reader of version 2130 (min_consumer)");
  versions.set_producer(-1);
  EXPECT_ERROR(Lower(), "producer version -1");
}

TEST_F(ConfigTest, SharesTensorsWithTheGraph) {
  *config_.add_fetch() = ParseFetch("w");
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, Lower());
  EXPECT_EQ(lowered.module->entry()->first()->literal()->bytes().data(),
            weights_.tensor_content().data());
}

TEST_F(ConfigTest, ATensorThatRepeatsItsLastValueIsNotExpanded) {
  weights_.clear_tensor_content();
  weights_.add_float_val(1);
  weights_.add_float_val(2);
  weights_.mutable_tensor_shape()->mutable_dim(0)->set_size(5000);
  *config_.add_fetch() = ParseFetch("w");
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, Lower());
  EXPECT_EQ(lowered.module->Count(Opcode::kPad), 1);
  ASSERT_OK_AND_ASSIGN(const Literal result,
                       EvaluateModule(*lowered.module, {}));
  EXPECT_EQ(result.elements()[0].GetDouble(0), 1);
  EXPECT_EQ(result.elements()[0].GetDouble(4999), 2);
}

TEST(ParseFeedTest, ReadsEachPart) {
  const auto parts = [](std::string_view text) {
    const tf::Feed feed = ParseFeed(text).value();
    return std::vector<int64_t>{
        feed.id().output_index(), feed.type(),
        feed.has_shape() ? feed.shape().dim_size() : -1};
  };
  EXPECT_THAT(parts("x:0"), ElementsAre(0, 0, -1));
  EXPECT_THAT(parts("x:3"), ElementsAre(0, 0, 1));
  EXPECT_THAT(parts("x:scalar"), ElementsAre(0, 0, 0));
  EXPECT_THAT(parts("x:1:float:2x3"), ElementsAre(1, tf::DT_FLOAT, 2));
  EXPECT_ERROR(ParseFeed("x:2y3"), "NAME[:OUTPUT][:TYPE][:SIZES]");
}

}  // namespace
}  // namespace hlopipe
