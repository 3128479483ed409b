#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

// "kind node key=values" for each event of lowering `y` from `x`.
std::vector<std::string> Events(std::string_view nodes,
                                const AttributePolicies& policies = {}) {
  Audit audit;
  EXPECT_OK(LowerCase({absl::StrCat("x = Placeholder() dtype=float\n", nodes),
                       {"x = f32[] 1"},
                       {"y"}},
                      {.policies = &policies, .audit = &audit}));
  std::vector<std::string> events;
  for (const AuditEvent& event : audit.events()) {
    EXPECT_EQ(event.pass, "lower");
    events.push_back(absl::StrCat(Name(event.kind), " ", event.instruction, " ",
                                  event.key, "=",
                                  absl::StrJoin(event.values, ",")));
  }
  return events;
}

TEST(HintLedgerTest, NodesThatLeaveNoInstruction) {
  EXPECT_THAT(Events(R"(
                same = Identity(x) @a=1 @b=2
                shape = Shape(same) @a=3
                reshaped = Reshape(same, shape) @a=4
                cast = Cast(reshaped) DstT=float @a=5
                unused = Neg(cast) @a=6
                y = Neg(cast) @a=7)"),
              ElementsAre("eliminated same a=1", "eliminated same b=2",
                          "eliminated shape a=3", "eliminated reshaped a=4",
                          "eliminated cast a=5", "dead unused a=6"));
}

TEST(HintLedgerTest, ScopesThatAreShadowedOrReachNothing) {
  EXPECT_THAT(
      Events(R"(
                def same(x: float) -> (y: float) {
                  y = Identity(x)
                }
                def negate(x: float) -> (y: float) {
                  y = Neg(x) @a=inner @b=equal
                }
                def wrap(x: float) -> (y: float) {
                  y = negate(x)
                }
                def square(x: float) -> (y: float) {
                  y = Mul(x, x) @a=untaken
                }
                empty = same(x) @a=empty
                outer = wrap(empty) @a=outer @b=equal @c=reaches
                yes = Const(pred[] true)
                y = If(yes, outer) then_branch=same else_branch=square Tout=[float] @a=if)"),
      UnorderedElementsAre("eliminated empty a=empty",
                           "overridden outer/y/y a=inner,outer",
                           "eliminated y a=if", "dead square/y a=untaken"));
}

TEST(HintLedgerTest, ALoopCountsOnceHoweverOftenItIsAttempted) {
  EXPECT_THAT(Events(R"(
                def test(i: int32, list: variant) -> (go: bool) {
                  three = Const(s32[] 3)
                  go = Less(i, three)
                }
                def step(i: int32, list: variant) -> (j: int32, out: variant) {
                  one = Const(s32[] 1)
                  same = Identity(i) @a=inner
                  j = AddV2(same, one) @_scheduling_group_id=1
                  out = TensorListPushBack(list, j)
                }
                zero = Const(s32[] 0)
                any = Const(s32[] -1)
                empty = EmptyTensorList(any, any) element_dtype=int32
                loop = While(zero, empty) cond=test body=step @a=outer
                y = TensorListStack(loop:1, any) element_dtype=int32)"),
              ElementsAre("overridden loop/same a=inner,outer",
                          "eliminated loop/same a=inner"));
}

TEST(HintLedgerTest, Tf1ControlFlow) {
  EXPECT_THAT(
      Events(R"(
                p = Less(x, x)
                enter = Enter(x) frame_name=f @a=1
                merge = Merge(enter, next) @a=2
                less = Less(merge, merge)
                cond = LoopCond(less) @a=3
                switch = Switch(merge, cond) T=float @a=4
                step = Neg(switch:1)
                next = NextIteration(step) T=float @a=5
                exit = Exit(switch) @a=6
                s = Switch(exit, p) @a=7
                minus = Neg(s)
                y = Merge(minus, s:1) @a=8)"),
      UnorderedElementsAre("eliminated enter a=1", "eliminated merge a=2",
                           "eliminated switch a=4", "eliminated next a=5",
                           "eliminated exit a=6", "eliminated s a=7"));
}

TEST(HintLedgerTest, APinnedHintOrAGroupInAFunctionThatIsCalledTwice) {
  AttributePolicies policies;
  policies.Set("probe", Policy::kPin);
  EXPECT_THAT(Events(R"(
                def f(x: float) -> (y: float) {
                  y = Neg(x) @probe=1 @label=2 @_scheduling_group_id=3
                }
                once = f(x)
                y = f(once))",
                     policies),
              UnorderedElementsAre("duplicated y/y probe=1",
                                   "duplicated y/y _scheduling_group_id=3"));
}

TEST(HintLedgerTest, ACopyThatLeavesNoInstructionIsNoDuplicate) {
  EXPECT_THAT(Events(R"(
                def f(x: float) -> (y: float) {
                  y = Neg(x) @MUST_FUSE=1
                }
                unused = f(x)
                y = f(x, ^unused))"),
              ElementsAre("eliminated unused/y MUST_FUSE=1"));
}

TEST(HintLedgerTest, AGroupInBothTheConditionAndTheBodyOfATf1Loop) {
  EXPECT_THAT(Events(R"(
                enter = Enter(x) frame_name=f
                merge = Merge(enter, next)
                both = Neg(merge) @_scheduling_group_id=1
                less = Less(both, merge)
                cond = LoopCond(less)
                switch = Switch(merge, cond) T=float
                step = Mul(switch:1, both) @_scheduling_group_id=2
                next = NextIteration(step) T=float
                y = Exit(switch))"),
              ElementsAre("duplicated both _scheduling_group_id=1"));
}

}  // namespace
}  // namespace hlopipe
