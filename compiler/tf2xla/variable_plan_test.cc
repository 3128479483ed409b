#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "compiler/tf2xla/lower_graph.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const LowerOptions kAllStored = {
    .variable_value = [](std::string_view) { return Literal::Scalar(2.0F); }};

// "NAME PARAMETER>RESULT =VALUE" for each variable, or else the error.
std::vector<std::string> Listed(const GraphCase& test,
                                const LowerOptions& options = {}) {
  const absl::StatusOr<LoweredGraph> lowered = LowerCase(test, options);
  if (!lowered.ok()) return {std::string(lowered.status().message())};
  std::vector<std::string> lines;
  for (const GraphVariable& variable : lowered->variables) {
    std::string& line = lines.emplace_back(
        absl::StrCat(variable.name, " ", variable.parameter));
    if (variable.result) absl::StrAppend(&line, ">", *variable.result);
    if (variable.value)
      absl::StrAppend(&line, " =", variable.value->GetDouble());
  }
  return lines;
}

constexpr std::string_view kWritesTwo = R"(
    x = Placeholder() dtype=float
    c = VariableV2() dtype=float shape=[]
    b = VariableV2() dtype=float shape=[]
    a = VariableV2() dtype=float shape=[]
    b_value = Identity(b) @layer=1
    product = Mul(x, b_value)
    to_c = AssignAdd(c, product)
    to_a = AssignAdd(a, product)
    y = Identity(product, ^to_c, ^to_a))";

TEST(VariablePlanTest, WrittenOnesFollowTheRequestedOnesByName) {
  const GraphCase test = {std::string(kWritesTwo), {"x = f32[] 1"}, {"y"}};
  EXPECT_THAT(Listed(test, kAllStored), ElementsAre("a 1>1 =2", "c 2>2 =2"));
  GraphCase fed = test;
  fed.feeds = {"c = f32[] 0", "x = f32[] 1", "var b = f32[] 0"};
  EXPECT_THAT(Listed(fed, kAllStored),
              ElementsAre("c 0>1 =2", "b 2 =2", "a 3>2 =2"));
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerCase(fed, kAllStored));
  const std::vector<InputOutputAlias>& aliases =
      lowered.module->config().aliases;
  ASSERT_EQ(aliases.size(), 2);
  EXPECT_EQ(aliases[1].parameter, 3);
  EXPECT_THAT(aliases[1].output_index, ElementsAre(2));
}

TEST(VariablePlanTest, AllOrNoneAndEqualNames) {
  const GraphCase test = {std::string(kWritesTwo), {"x = f32[] 1"}, {"y"}};
  LowerOptions options = kAllStored;
  options.exposed_variables = ExposedVariables::kNone;
  EXPECT_THAT(Listed(test, options), ElementsAre());
  options.exposed_variables = ExposedVariables::kAll;
  options.variable_name = [](std::string_view node) {
    return node == "b" ? "w_1" : "w";
  };
  EXPECT_THAT(Listed(test, options),
              ElementsAre("w 1>1 =2", "w_1 2>2 =2", "w_2 3>3 =2"));
}

TEST(VariablePlanTest, TheCallerHearsOfOneAttempt) {
  Audit audit;
  int asked = 0;
  const auto value = [&](std::string_view) {
    ++asked;
    return Literal::Scalar(2.0F);
  };
  ASSERT_OK(LowerCase({std::string(kWritesTwo), {"x = f32[] 1"}, {"y"}},
                      {.variable_value = value, .audit = &audit})
                .status());
  EXPECT_EQ(asked, 3);
  EXPECT_EQ(audit.events().size(), 1);
}

// Each variable is written only once the one before it has changed.
GraphCase Chain(int length) {
  std::string graph = R"(
    def bump(v: resource) -> (y: float) {
      one = Const(f32[] 1)
      add = AssignAddVariableOp(v, one) dtype=float
      y = Identity(one)
    }
    def skip(v: resource) -> (y: float) {
      y = Const(f32[] 0)
    }
    two = Const(f32[] 2)
    changed0 = Const(pred[] true)
  )";
  for (int i = 0; i < length; ++i) {
    absl::StrAppendFormat(&graph, R"(
      v%1$d = VarHandleOp() dtype=float shape=[]
      read%1$d = ReadVariableOp(v%1$d) dtype=float
      changed%2$d = NotEqual(read%1$d, two)
      if%1$d = If(changed%1$d, v%1$d, ^changed%2$d) then_branch=bump else_branch=skip Tout=[float]
    )",
                          i, i + 1);
  }
  GraphCase test = {graph};
  for (int i = 0; i < length; ++i)
    test.fetches.push_back(absl::StrCat("if", i));
  return test;
}

TEST(VariablePlanTest, AWrittenVariableRulesNoBranchOut) {
  EXPECT_THAT(Listed(Chain(3), kAllStored),
              ElementsAre("v0 0>3 =2", "v1 1>4 =2", "v2 2>5 =2"));
  EXPECT_THAT(Listed(Chain(40), kAllStored),
              ElementsAre(HasSubstr("add --variables=all")));
  LowerOptions all = kAllStored;
  all.exposed_variables = ExposedVariables::kAll;
  EXPECT_EQ(Listed(Chain(40), all).size(), 40);
}

TEST(VariablePlanTest, WithoutACheckpoint) {
  const auto listed = [](std::string_view fetch,
                         const LowerOptions& options = {}) {
    return Listed({R"(
      seven = Const(f32[] 7)
      v = VarHandleOp() dtype=float shape=[] shared_name=v
      same = VarHandleOp() dtype=float shape=[] shared_name=v
      w = VarHandleOp() dtype=float shape=[]
      v/Assign = AssignVariableOp(v, seven) dtype=float
      read = ReadVariableOp(v) dtype=float
      read_w = ReadVariableOp(w) dtype=float
      step = AssignAddVariableOp(v, read_w) dtype=float
      again = AssignAddVariableOp(same, read, ^step) dtype=float
      set = AssignVariableOp(v, seven) dtype=float
      after_set = Identity(seven, ^set)
      temporary = ReadVariableOp(v, ^v/Assign) dtype=float)",
                   {},
                   {std::string(fetch)}},
                  options);
  };
  EXPECT_THAT(listed("step"), ElementsAre("v 0>0 =7", "w 1"));
  EXPECT_EQ(listed("again").size(), 2);
  EXPECT_THAT(listed("after_set"), ElementsAre("v 0>1 =7"));
  EXPECT_THAT(listed("v/Assign"), ElementsAre("v 0>0 =7"));
  EXPECT_THAT(listed("temporary"), ElementsAre());
  EXPECT_THAT(listed("read"), ElementsAre(HasSubstr("add --feed=v")));
  EXPECT_THAT(listed("read", {.exposed_variables = ExposedVariables::kAll}),
              ElementsAre("v 0>1 =7"));
}

}  // namespace
}  // namespace hlopipe
