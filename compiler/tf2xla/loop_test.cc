// The bounds that loops find for what grows in them.

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

// Fills an empty list. `n` is fed, and `i` goes from 0 in steps of `step`.
std::string Filling(std::string_view condition, std::string_view write,
                    int step = 1) {
  return absl::StrReplaceAll(
      R"(
    def test(i: int32, list: variant, n: int32) -> (go: bool) {
      six = Const(s32[] 6)
      least = Const(s32[] -6)
      CONDITION
    }
    def step(i: int32, list: variant, n: int32) -> (j: int32, out: variant, m: int32) {
      by = Const(s32[] STEP)
      j = AddV2(i, by)
      m = Identity(n)
      out = WRITE
    }
    n = Placeholder() dtype=int32
    zero = Const(s32[] 0)
    any = Const(s32[] -1)
    empty = TensorListReserve(any, zero) element_dtype=int32
    loop = While(zero, empty, n) cond=test body=step
    all = TensorListStack(loop:1, any) element_dtype=int32)",
      {{"CONDITION", condition},
       {"WRITE", write},
       {"STEP", absl::StrCat(step)}});
}

constexpr char kPush[] = "TensorListPushBack(list, i)";
constexpr char kWrite[] =
    "TensorListSetItem(list, i, i) resize_if_index_out_of_bounds=true";

// Of `all`, or else the error.
std::string ShapeOf(const std::string& graph) {
  const auto lowered = LowerCase({graph, {"n = s32[] 2"}, {"all"}});
  return lowered.ok()
             ? lowered->module->entry()->root()->operand(0)->shape().ToString()
             : std::string(lowered.status().message());
}

TEST(LoopTest, TheTripCountBoundsAList) {
  constexpr char kAtMost[] =
      "a = Less(i, six)\n b = Less(i, n)\n go = LogicalAnd(a, b)";
  for (const char* write : {kPush, kWrite}) {
    EXPECT_EQ(ShapeOf(Filling("go = Less(i, six)", write)), "s32[6]");
    EXPECT_EQ(ShapeOf(Filling("go = GreaterEqual(six, i)", write)), "s32[7]");
    EXPECT_EQ(ShapeOf(Filling(kAtMost, write)), "s32[<=6]");
    EXPECT_EQ(ShapeOf(Filling("m = Minimum(n, six)\n go = Less(i, m)", write)),
              "s32[<=6]");
  }
  EXPECT_EQ(ShapeOf(Filling("go = Less(i, six)", kPush, 4)), "s32[2]");
  EXPECT_EQ(ShapeOf(Filling("go = Greater(i, least)", kPush, -2)), "s32[3]");
  EXPECT_EQ(
      ShapeOf(Filling("l = TensorListLength(list)\n go = Less(l, six)", kPush)),
      "s32[6]");
}

TEST(LoopTest, TheBranchThatAddsMostBoundsAList) {
  constexpr char kBranches[] = R"(
    def keep(list: variant, i: int32) -> (out: variant) {
      out = Identity(list)
    }
    def twice(list: variant, i: int32) -> (out: variant) {
      once = TensorListPushBack(list, i)
      out = TensorListPushBack(once, i)
    })";
  constexpr char kSometimes[] =
      "If(n, list, i) then_branch=twice else_branch=keep Tout=[variant]";
  EXPECT_EQ(ShapeOf(kBranches + Filling("go = Less(i, six)", kSometimes)),
            "s32[<=12]");
}

TEST(LoopTest, RefusesGrowthWithoutABound) {
  constexpr char kEither[] =
      "a = Less(i, six)\n b = Less(i, n)\n go = LogicalOr(a, b)";
  for (const char* write : {kPush, kWrite}) {
    for (const char* condition : {"go = Less(i, n)", kEither}) {
      ExpectGraphs({{Filling(condition, write),
                     {"n = s32[] 2"},
                     {"all"},
                     "give the loop a constant maximum_iterations"}});
    }
  }
  ExpectGraphs({{Filling("go = Less(i, six)", kPush, -1),
                 {"n = s32[] 2"},
                 {"all"},
                 "loop variable 1 is a list that grows in the loop"}});
}

// Each loop takes several attempts, and all push onto one list.
TEST(LoopTest, AttemptsDoNotMultiplyWhereLoopsNest) {
  constexpr int kDepth = 24;
  std::string graph = R"(
    def test(i: int32, list: variant) -> (go: bool) {
      one = Const(s32[] 1)
      go = Less(i, one)
    }
    def step0(i: int32, list: variant) -> (j: int32, out: variant) {
      one = Const(s32[] 1)
      j = AddV2(i, one)
      out = TensorListPushBack(list, j)
    })";
  for (int k = 1; k <= kDepth; ++k) {
    graph += absl::StrReplaceAll(
        R"(
    def stepTHIS(i: int32, list: variant) -> (j: int32, out: variant) {
      zero = Const(s32[] 0)
      one = Const(s32[] 1)
      j = AddV2(i, one)
      inner = While(zero, list) cond=test body=stepINNER
      out = TensorListPushBack(inner:1, j)
    })",
        {{"THIS", absl::StrCat(k)}, {"INNER", absl::StrCat(k - 1)}});
  }
  absl::StrAppend(&graph, R"(
    n = Placeholder() dtype=int32
    zero = Const(s32[] 0)
    any = Const(s32[] -1)
    empty = EmptyTensorList(any, any) element_dtype=int32
    loop = While(zero, empty) cond=test body=step)",
                  kDepth, R"(
    all = TensorListStack(loop:1, any) element_dtype=int32)");
  EXPECT_EQ(ShapeOf(graph), "s32[25]");
}

}  // namespace
}  // namespace hlopipe
