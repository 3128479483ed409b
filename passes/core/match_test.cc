#include "passes/core/match.h"

#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/ir/module.h"
#include "hlo/text/parser.h"

namespace hlopipe::match {
namespace {

using enum Opcode;

class MatchTest : public testing::Test {
 protected:
  Instruction* At(std::string_view name) const {
    for (Instruction* instruction : module_->entry()->instructions()) {
      if (instruction->name() == name) return instruction;
    }
    return nullptr;
  }

  // "no", or the names of what was absorbed in brackets.
  template <typename Pattern>
  std::string Try(std::string_view root, Pattern&& pattern) const {
    const Matched matched = Match(At(root), pattern);
    std::string names;
    for (const Instruction* instruction : matched.absorbed())
      absl::StrAppend(&names, names.empty() ? "" : " ", instruction->name());
    return matched ? absl::StrCat("[", names, "]") : absl::StrCat("no", names);
  }

  const std::unique_ptr<Module> module_ = ParseModule(R"(ENTRY main {
    a = f32[2] parameter(0)
    b = f32[2] parameter(1)
    two = f32[] constant(2)
    twos = f32[2] broadcast(two), dimensions={}
    pair = f32[2] constant({2, 2})
    ramp = f32[2] constant({1, 2})
    negated = f32[2] negate(a)
    product = f32[2] multiply(a, b)
    sum = f32[2] add(product, b)
    difference = f32[2] subtract(negated, product)
    mixed = f32[2] add(negated, difference)
    scaled = f32[2] multiply(twos, a)
    constants = f32[2] add(twos, pair)
    unequal = f32[2] add(twos, ramp)
    ROOT all = (f32[2], f32[2], f32[2]) tuple(sum, mixed, scaled)
  })")
                                              .value();
  Var x_, y_;
};

TEST_F(MatchTest, BindsOperandsAndListsWhatItLookedThrough) {
  EXPECT_EQ(Try("difference",
                Op(kSubtract, Op(kNegate, x_), Op(kMultiply, Any(), y_))),
            "[negated product]");
  EXPECT_EQ(x_, At("a"));
  EXPECT_EQ(y_->name(), "b");
}

TEST_F(MatchTest, NeedsTheOpcodeAndTheNumberOfOperands) {
  EXPECT_EQ(Try("sum", Op(kSubtract, Any(), Any())), "no");
  EXPECT_EQ(Try("all", Op(kTuple, Any(), Any())), "no");
  EXPECT_EQ(Try("all", Op(kTuple, Any(), Any(), Any(), Any())), "no");
  EXPECT_EQ(Try("all", Op(kTuple, Any(), Any(), Any())), "[]");
  EXPECT_EQ(Try("a", Op(kParameter)), "[]");
}

TEST_F(MatchTest, SwapsOnlyCommutativeOperands) {
  EXPECT_EQ(Try("scaled", Op(kMultiply, x_, Splat(2))), "[]");
  EXPECT_EQ(x_, At("a"));
  EXPECT_EQ(Try("difference", Op(kSubtract, Is(kMultiply), Is(kNegate))), "no");
}

TEST_F(MatchTest, AbsorbsInTheOrderOfTheOperandsNotOfThePattern) {
  EXPECT_EQ(
      Try("mixed", Op(kAdd, Op(kSubtract, Any(), Any()), Op(kNegate, Any()))),
      "[negated difference]");
}

TEST_F(MatchTest, TakesBackAChoiceThatALaterVariableContradicts) {
  EXPECT_EQ(Try("sum", Op(kAdd, Op(kMultiply, x_, y_), x_)), "[product]");
  EXPECT_EQ(x_, At("b"));
  EXPECT_EQ(y_, At("a"));
}

TEST_F(MatchTest, AFailureBindsNothing) {
  EXPECT_EQ(Try("difference", Op(kSubtract, Op(kNegate, x_), x_)), "no");
  EXPECT_EQ(x_, nullptr);
}

TEST_F(MatchTest, AVariableKeepsItsValue) {
  EXPECT_EQ(Try("a", x_), "[]");
  EXPECT_EQ(Try("b", x_), "no");
  EXPECT_EQ(Try("negated", Op(kNegate, x_)), "[]");
}

TEST_F(MatchTest, SeesConstantsThroughBroadcasts) {
  EXPECT_EQ(Try("unequal", Op(kAdd, x_, x_)), "no");
  EXPECT_EQ(Try("constants", Op(kAdd, x_, x_)), "[]");
  EXPECT_EQ(Try("unequal", Op(kAdd, AnyConstant(), AnyConstant())), "[]");
  EXPECT_EQ(Try("a", AnyConstant()), "no");
  EXPECT_EQ(Try("ramp", Splat(1)), "no");
  EXPECT_EQ(Try("twos", Splat(3)), "no");
}

TEST_F(MatchTest, CombinesPatterns) {
  EXPECT_EQ(Try("sum", Op(kAdd, Both(x_, Op(kMultiply, Any(), Any())), Any())),
            "[product]");
  EXPECT_EQ(x_, At("product"));
  const auto sign_or_product = Either(Op(kNegate, Any()), Is(kMultiply));
  EXPECT_EQ(Try("difference", Op(kSubtract, sign_or_product, sign_or_product)),
            "[negated]");
  EXPECT_EQ(Try("sum", sign_or_product), "no");
  EXPECT_EQ(Try("difference", Sole(Any())), "[]");
  EXPECT_EQ(Try("product", Sole(Any())), "no");
  const auto scalar = Where(
      [](const Instruction* value) { return value->shape().is_scalar(); });
  EXPECT_EQ(Try("two", scalar), "[]");
  EXPECT_EQ(Try("twos", scalar), "no");
}

}  // namespace
}  // namespace hlopipe::match
