#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

constexpr char kBranches[] = R"(
  def negate(x: float) -> (y: float) {
    y = Neg(x)
  }
  def square(x: float) -> (y: float) {
    y = Mul(x, x)
  }
  def same(x: float) -> (y: float) {
    y = Identity(x)
  }
  def pair(x: float) -> (y: float) {
    y = Const(f32[2] {1,2})
  }
)";

TEST(ControlFlowTest, IfAndCase) {
  const std::string choice =
      "If then_branch=negate else_branch=square Tout=[float]";
  const std::string cases = "Case branches=[negate,same,square] Tout=[float]";
  const auto with = [](std::string node, std::string selector, std::string y) {
    return KernelCase{.node = std::move(node),
                      .inputs = {selector, "f32[] 3"},
                      .outputs = {y},
                      .functions = kBranches};
  };
  ExpectKernels({
      with(choice, "pred[] true", "f32[] -3"),
      with(choice, "pred[] false", "f32[] 9"),
      with(choice, "const pred[] true", "f32[] -3"),
      with(choice, "const pred[] false", "f32[] 9"),
      with(choice, "s32[] 2", "f32[] -3"),
      with(choice, "f32[0] {}", "f32[] 9"),
      with(cases, "s32[] 1", "f32[] 3"),
      with(cases, "s32[] -1", "f32[] 9"),
      with(cases, "const s32[] 7", "f32[] 9"),
      with("If then_branch=pair else_branch=same Tout=[float]",
           "const pred[] true", "f32[2] {1,2}"),
      {.node = "If then_branch=pair else_branch=same Tout=[float]",
       .inputs = {"pred[] true", "f32[] 3"},
       .error = "result 0: one branch gives f32[2] and another f32[]",
       .functions = kBranches},
      {.node = choice,
       .inputs = {"pred[] true", "s32[] 3"},
       .error = "argument 0 of the function is of type float",
       .functions = kBranches},
  });
}

TEST(ControlFlowTest, BranchesStandInForEachOthersIntermediates) {
  ExpectGraphs(
      {{R"(
    def keep(x: float) -> (some: variant, y: float) {
      some = OptionalFromValue(x)
      y = Neg(x)
    }
    def drop(x: float) -> (some: variant, y: float) {
      some = OptionalNone()
      y = FakeParam() dtype=float shape=?
    }
    p = Placeholder() dtype=bool
    x = Placeholder() dtype=float
    if = If(p, x) then_branch=drop else_branch=keep Tout=[variant,float]
    has = OptionalHasValue(if)
    get = OptionalGetValue(if) output_types=[float] output_shapes=[?])",
        {"p = pred[] false", "x = f32[2] {1,2}"},
        {"has = pred[] true", "get = f32[2] {1,2}", "if:1 = f32[2] {-1,-2}"}}});
}

TEST(ControlFlowTest, FunctionsAreOpsAndMayHaveAttributes) {
  ExpectGraphs({{R"(
    def Twice(x: T) -> (y: T) [T: type] {
      y = AddV2(x, x) T=$T
    }
    a = Placeholder() dtype=float
    b = Const(s32[] 4)
    c = Twice(a)
    d = Twice(b))",
                 {"a = f32[] 3"},
                 {"c = f32[] 6", "d = s32[] 8"}}});
}

// Runs BODY three times.
std::string Loop(std::string_view body) {
  return absl::StrReplaceAll(R"(
    def test(i: int32, x: float, shape: int32) -> (go: bool) {
      three = Const(s32[] 3)
      go = Less(i, three)
    }
    def step(i: int32, x: float, shape: int32) -> (j: int32, y: float, s: int32) {
      one = Const(s32[] 1)
      j = AddV2(i, one)
      BODY
    }
    x = Placeholder() dtype=float
    zero = Const(s32[] 0)
    shape = Shape(x)
    loop = While(zero, x, shape) cond=test body=step
    after = Reshape(x, loop:2))",
                             {{"BODY", body}});
}

TEST(ControlFlowTest, InvariantsOfLoopsAreKnownAtCompileTime) {
  const GraphCase test = {
      Loop("s = Identity(shape)\n r = Reshape(x, shape)\n y = AddV2(r, r)"),
      {"x = f32[2] {1,2}"},
      {"loop:1 = f32[2] {8,16}", "after = f32[2] {1,2}"}};
  ExpectGraphs({test});
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerCase(test));
  const Instruction* loop =
      lowered.module->entry()->root()->operand(0)->operand(0);
  EXPECT_EQ(loop->shape().ToString(), "(s32[], f32[2])");
}

TEST(ControlFlowTest, RefusesLoopsWhoseShapesChange) {
  ExpectGraphs({
      {Loop("s = Neg(shape)\n y = Sum(x, shape)"),
       {"x = f32[2] {1,2}"},
       {"loop"},
       "depends on a value that is passed around by 'loop'"},
      {Loop("s = Identity(shape)\n y = Const(f32[] 1)"),
       {"x = f32[2] {1,2}"},
       {"loop"},
       "loop variable 1 is f32[2] before an iteration and f32[] after it"},
  });
}

TEST(ControlFlowTest, VariablesPassThroughBranchesInLoops) {
  const std::string graph = R"(
    def bump(v: resource, by: resource) -> (done: bool) {
      step = ReadVariableOp(by) dtype=float
      add = AssignAddVariableOp(v, step)
      done = Const(pred[] true)
    }
    def skip(v: resource, by: resource) -> (done: bool) {
      done = Const(pred[] false)
    }
    def test(i: int32, v: resource, by: resource) -> (go: bool) {
      five = Const(s32[] 5)
      go = Less(i, five)
    }
    def step(i: int32, v: resource, by: resource) -> (j: int32, w: resource, b: resource) {
      one = Const(s32[] 1)
      late = Less(one, i)
      if = If(late, v, by) then_branch=bump else_branch=skip Tout=[bool]
      j = AddV2(i, one)
      w = Identity(v)
      b = Identity(by)
    }
    v = VarHandleOp() dtype=float shape=[]
    by = VarHandleOp() dtype=float shape=[]
    zero = Const(s32[] 0)
    loop = While(zero, v, by) cond=test body=step
    read = ReadVariableOp(loop:1) dtype=float)";
  ExpectGraphs({{graph,
                 {"var v = f32[] 1", "var by = f32[] 10"},
                 {"read = f32[] 31", "var v = f32[] 31"}}});
}

TEST(ControlFlowTest, RefusesToGuessWhetherABranchHasAssignedAVariable) {
  ExpectGraphs({{R"(
    def set(v: resource) -> (done: bool) {
      done = Const(pred[] true)
      assign = AssignVariableOp(v, done)
    }
    def skip(v: resource) -> (done: bool) {
      done = Const(pred[] false)
    }
    p = Placeholder() dtype=bool
    v = VarHandleOp() dtype=bool shape=[]
    if = If(p, v) then_branch=set else_branch=skip Tout=[bool]
    known = VarIsInitializedOp(v, ^if))",
                 {"p = pred[] false"},
                 {"known"},
                 "whether 'v' has a value depends on a branch"}},
               {.exposed_variables = ExposedVariables::kNone});
}

// --- TF1.

constexpr char kCond[] = R"(
  p = Placeholder() dtype=bool
  x = Placeholder() dtype=float
  s = Switch(x, p)
  pivot = Switch(p, p)
  if_true = Identity(pivot:1)
  ten = Const(f32[] 10; ^if_true)
  yes = Mul(s:1, ten)
  no = Neg(s)
  m = Merge(yes, no)
)";

TEST(Tf1ControlFlowTest, SwitchAndMergeBecomeAConditional) {
  ExpectGraphs({
      {kCond,
       {"p = pred[] true", "x = f32[] 2"},
       {"m = f32[] 20", "m:1 = s32[] 0"}},
      {kCond,
       {"p = pred[] false", "x = f32[] 2"},
       {"m = f32[] -2", "m:1 = s32[] 1"}},
      {kCond, {"p = pred[] true", "x = f32[] 2"}, {"yes"}, "outside of it"},
      {kCond, {"p = pred[1] {true}", "x = f32[] 2"}, {"m"}, "not a scalar"},
  });
  ASSERT_OK_AND_ASSIGN(
      const LoweredGraph lowered,
      LowerCase({kCond, {"p = pred[] true", "x = f32[] 2"}, {"m"}}));
  EXPECT_EQ(lowered.module->Count(Opcode::kConditional), 1);
}

TEST(Tf1ControlFlowTest, AConstantPredicateLeavesOneBranch) {
  const GraphCase test = {
      absl::StrReplaceAll(
          kCond, {{"Placeholder() dtype=bool", "Const(pred[] false)"}}),
      {"x = f32[] 2"},
      {"m = f32[] -2"}};
  ExpectGraphs({test});
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerCase(test));
  EXPECT_EQ(lowered.module->instruction_count(), 3);
}

TEST(Tf1ControlFlowTest, BranchesOnOnePredicateMayFollowEachOther) {
  ExpectGraphs({{absl::StrCat(kCond, R"(
    s2 = Switch(m, p)
    one = Const(f32[] 1; ^if_true)
    yes2 = AddV2(s2:1, one)
    m2 = Merge(s2, yes2))"),
                 {"p = pred[] true", "x = f32[] 2"},
                 {"m2 = f32[] 21"}}});
}

TEST(Tf1ControlFlowTest, LaterBranchesReadTheValuesOfEarlierOnes) {
  // As in a gradient, `back` needs the Merge, and also what came before it.
  const std::string graph = absl::StrCat(kCond, R"(
    s2 = Switch(m, p)
    back = Mul(s2:1, yes)
    other = AddV2(s2, no)
    m2 = Merge(other, back))");
  ExpectGraphs(
      {{graph, {"p = pred[] true", "x = f32[] 2"}, {"m2 = f32[] 400"}},
       {graph, {"p = pred[] false", "x = f32[] 2"}, {"m2 = f32[] -4"}}});
}

TEST(Tf1ControlFlowTest, AControlTriggerFollowsEitherBranch) {
  const std::string graph = absl::StrCat(kCond, R"(
    both = ControlTrigger(^yes, ^no)
    one = ControlTrigger(^yes)
    y = Neg(x, ^both, ^one))");
  ExpectGraphs(
      {{graph, {"p = pred[] false", "x = f32[] 2"}, {"y = f32[] -2"}}});
}

TEST(Tf1ControlFlowTest, ASwitchInsideABranchOfItsPredicateIsDecided) {
  const std::string graph = absl::StrCat(kCond, R"(
    again = Switch(yes, p)
    never = Neg(again)
    inner = Merge(never, again:1)
    outer = Merge(no, inner))");
  ExpectGraphs(
      {{graph, {"p = pred[] true", "x = f32[] 2"}, {"outer = f32[] 20"}},
       {graph, {"p = pred[] false", "x = f32[] 2"}, {"outer = f32[] -2"}}});
}

// Variable NAME of loop FRAME; `NAME` is its value in the body.
std::string Variable(std::string_view frame, std::string_view name,
                     std::string_view initial, std::string_view next) {
  return absl::StrReplaceAll(
      R"(
    NAME/enter = Enter(INITIAL) frame_name=FRAME
    NAME/merge = Merge(NAME/enter, NAME/next)
    NAME/switch = Switch(NAME/merge, FRAME/cond) T=float
    NAME = Identity(NAME/switch:1)
    NAME/next = NextIteration(NEXT) T=float
    NAME/exit = Exit(NAME/switch)
  )",
      {{"FRAME", frame}, {"NAME", name}, {"INITIAL", initial}, {"NEXT", next}});
}

// Counts NAME from 0 up to `limit`, a value outside the loop.
std::string Counter(std::string_view frame, std::string_view name,
                    std::string_view zero, std::string_view limit) {
  return Variable(frame, name, zero, absl::StrCat(name, "/plus")) +
         absl::StrReplaceAll(
             R"(
    FRAME/limit = Enter(LIMIT) frame_name=FRAME is_constant=true
    FRAME/less = Less(NAME/merge, FRAME/limit)
    FRAME/cond = LoopCond(FRAME/less)
    FRAME/one = Const(f32[] 1; ^NAME)
    NAME/plus = AddV2(NAME, FRAME/one)
  )",
             {{"FRAME", frame}, {"NAME", name}, {"LIMIT", limit}});
}

constexpr char kStart[] =
    "n = Placeholder() dtype=float\n zero = Const(f32[] 0)\n";

TEST(Tf1ControlFlowTest, LoopsNest) {
  // for i < n: for j < i: sum += 1
  const std::string graph = absl::StrCat(
      kStart, Counter("outer", "i", "zero", "n"),
      Variable("outer", "sum", "zero", "total/exit"),
      "start = Const(f32[] 0; ^i)", Counter("inner", "j", "start", "i"),
      Variable("inner", "total", "sum", "more"),
      "more = AddV2(total, inner/one)");
  ExpectGraphs(
      {{graph, {"n = f32[] 5"}, {"sum/exit = f32[] 10", "i/exit = f32[] 5"}},
       {graph, {"n = f32[] 0"}, {"sum/exit = f32[] 0"}}});
}

TEST(Tf1ControlFlowTest, ALoopInABranchAndABranchInALoop) {
  const std::string graph =
      absl::StrCat(kStart, R"(
    p = Less(zero, n)
    sn = Switch(n, p)
    sz = Switch(zero, p))",
                   Counter("loop", "i", "sz:1", "sn:1"),
                   Variable("loop", "sum", "sz:1", "m"), R"(
    late = Less(loop/one, i)
    ss = Switch(sum, late)
    si = Switch(i, late)
    more = AddV2(ss:1, si:1)
    m = Merge(ss, more)
    result = Merge(sn, sum/exit))");
  ExpectGraphs({{graph, {"n = f32[] 5"}, {"result = f32[] 9"}},
                {graph, {"n = f32[] -1"}, {"result = f32[] -1"}}});
}

TEST(Tf1ControlFlowTest, RefusesWhatDoesNotNest) {
  const std::string loop =
      absl::StrCat(kStart, Counter("loop", "i", "zero", "n"));
  ExpectGraphs({
      {absl::StrCat(kCond, "bad = AddV2(yes, no)"),
       {"p = pred[] true", "x = f32[] 2"},
       {"bad"},
       "node 'bad' (AddV2): its inputs come from different branches"},
      {absl::StrCat(kCond, "bad = Merge(x, no)"),
       {"p = pred[] true", "x = f32[] 2"},
       {"bad"},
       "node 'bad' (Merge)"},
      {absl::StrCat(kStart, "bad = Exit(n)"),
       {"n = f32[] 1"},
       {"bad"},
       "not in a loop"},
      {absl::StrCat(kStart, "e = Enter(n) frame_name=f\n bad = Exit(e)"),
       {"n = f32[] 1"},
       {"bad"},
       "0 LoopCond nodes"},
      {loop + "bad = Exit(i/plus)", {"n = f32[] 1"}, {"bad"}, "not a variable"},
      {loop, {"n = f32[] 1"}, {"i/plus"}, "outside of it"},
  });
}

TEST(Tf1ControlFlowTest, ThousandsOfLoopsInARowNeedNoRecursion) {
  std::string graph = kStart;
  std::string limit = "n";
  for (int k = 0; k < 2000; ++k) {
    graph +=
        Counter(absl::StrCat("loop", k), absl::StrCat("i", k), "zero", limit);
    limit = absl::StrCat("i", k, "/exit");
  }
  ExpectGraphs({{graph, {"n = f32[] 2"}, {limit + " = f32[] 2"}}});
}

}  // namespace
}  // namespace hlopipe
