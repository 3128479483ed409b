#include "hlo/builder/xla_builder.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using Scope = XlaScopedFrontendAttributesAssignment;
using enum ElementType;

class XlaBuilderTest : public testing::Test {
 protected:
  XlaOp Input(Dims dims = {}) {
    return Parameter(&builder_, inputs_++, builder_.MakeShape(kF32, dims));
  }
  // Those that a new instruction gets.
  std::string Current() { return Of(ConstantR0(&builder_, 0.0f)); }
  static std::string Of(XlaOp op) {
    return op.instruction()->attributes().ToString();
  }

  XlaBuilder builder_{"test"};
  int inputs_ = 0;
};

TEST_F(XlaBuilderTest, SetsMergesAndClearsAttributes) {
  builder_.SetFrontendAttributes({{"a", "1"}, {"b", "1"}});
  builder_.MergeFrontendAttributes({{"b", "2"}, {"c", "2"}});
  EXPECT_EQ(Current(), R"({a="1",b="2",c="2"})");
  builder_.SetFrontendAttributes({{"d", "3"}, {"e", "3"}});
  EXPECT_EQ(builder_.frontend_attributes().ToString(), R"({d="3",e="3"})");
  builder_.ClearFrontendAttributes();
  EXPECT_EQ(Current(), "{}");
}

TEST_F(XlaBuilderTest, RefusesAKeyThatTextCannotHold) {
  const XlaOp x = Input();
  EXPECT_ERROR(builder_.SetInstructionFrontendAttribute(x, "a b", ""), "'a b'");
  Scope scope(&builder_, {{"1st", "x"}});
  EXPECT_ERROR(builder_.Build(), "'1st'");
}

TEST_F(XlaBuilderTest, SetsAnAttributeOfOneInstructionAlone) {
  Scope scope(&builder_, {{"a", "1"}});
  const XlaOp x = Input();
  const XlaOp y = Input();
  ASSERT_OK(builder_.SetInstructionFrontendAttribute(x, "a", "2"));
  ASSERT_OK(builder_.SetInstructionFrontendAttribute(x, "b", "3"));
  EXPECT_EQ(Of(x), R"({a="2",b="3"})");
  EXPECT_EQ(Of(y), R"({a="1"})");
  EXPECT_EQ(Current(), R"({a="1"})");
}

TEST_F(XlaBuilderTest, ScopesNestThreeDeep) {
  {
    Scope outer(&builder_, {{"a", "1"}, {"b", "1"}});
    {
      Scope middle(&builder_, {{"b", "2"}});
      {
        Scope inner(&builder_, {{"a", "3"}, {"c", "3"}});
        EXPECT_EQ(Current(), R"({a="3",b="2",c="3"})");
      }
      EXPECT_EQ(Current(), R"({a="1",b="2"})");
      builder_.ClearFrontendAttributes();
    }
    EXPECT_EQ(Current(), R"({a="1",b="1"})");
  }
  EXPECT_EQ(Current(), "{}");
}

TEST_F(XlaBuilderTest, AnEarlyReturnRestoresTheScope) {
  const auto negate = [&](bool early) {
    Scope scope(&builder_, {{"a", "1"}});
    if (early) return Input();
    return -Input();
  };
  EXPECT_EQ(Of(negate(true)), R"({a="1"})");
  EXPECT_EQ(Current(), "{}");
}

TEST_F(XlaBuilderTest, NulloptChangesNothingOnEntryOrExit) {
  Scope outer(&builder_, {{"a", "1"}});
  {
    Scope scope(&builder_, std::nullopt);
    EXPECT_EQ(Current(), R"({a="1"})");
    builder_.MergeFrontendAttributes({{"b", "2"}, {"c", "2"}});
  }
  EXPECT_EQ(Current(), R"({a="1",b="2",c="2"})");
}

TEST_F(XlaBuilderTest, ASubBuilderStartsInTheScopeAndLeavesItAlone) {
  Scope outer(&builder_, {{"a", "1"}});
  const auto sub = builder_.CreateSubBuilder("sub");
  Scope inner(sub.get(), {{"b", "2"}});
  EXPECT_EQ(Of(ConstantR0(sub.get(), 1)), R"({a="1",b="2"})");
  EXPECT_EQ(Current(), R"({a="1"})");
}

TEST_F(XlaBuilderTest, ImplicitBroadcastsBelongToTheScopeNotTheOperand) {
  builder_.SetFrontendAttributes({{"operand", "1"}, {"x", "1"}});
  const XlaOp column = Input({2, 1});
  const XlaOp scalar = Input();
  const XlaOp matrix = Input({2, 3});
  builder_.ClearFrontendAttributes();
  Scope scope(&builder_, {{"a", "1"}});
  XlaScopedOpMetadataAssignment metadata(&builder_, {.op_name = "sum"});
  const XlaOp sum = (column + matrix) * scalar;
  std::vector<Opcode> opcodes;
  for (auto* i = matrix.instruction()->next(); i != nullptr; i = i->next()) {
    opcodes.push_back(i->opcode());
    EXPECT_EQ(i->annotations(), sum.instruction()->annotations());
  }
  EXPECT_THAT(opcodes,
              ElementsAre(Opcode::kReshape, Opcode::kBroadcast, Opcode::kAdd,
                          Opcode::kBroadcast, Opcode::kMultiply));
  EXPECT_EQ(Of(sum), R"({a="1"})");
  EXPECT_EQ(sum.instruction()->metadata().fields().op_name, "sum");
}

TEST_F(XlaBuilderTest, RestoresMetadataAndGivesShardingsWhereTheySuit) {
  const Sharding rows =
      Sharding::Tiled(builder_.context(), {2, 1}, DeviceList::Iota({2}).value())
          .value();
  {
    XlaScopedOpMetadataAssignment metadata(&builder_, {.op_name = "x"});
    XlaScopedShardingAssignment sharding(&builder_, rows);
    EXPECT_EQ(Input({2, 2}).instruction()->sharding(), rows);
    EXPECT_TRUE(Input().instruction()->sharding().empty());
  }
  const XlaOp after = Input({2, 2});
  EXPECT_EQ(after.instruction()->annotations(), Annotations());
  ASSERT_OK(builder_.SetInstructionSharding(after, rows));
  EXPECT_EQ(after.instruction()->sharding(), rows);
  EXPECT_ERROR(builder_.SetInstructionSharding(Input(), rows), "does not suit");
}

TEST_F(XlaBuilderTest, ATupleParameterHasNoAttributes) {
  Scope scope(&builder_, {{"a", "1"}});
  EXPECT_EQ(Of(Parameter(&builder_, 0, builder_.MakeTupleShape({}))), "{}");
  EXPECT_EQ(Current(), R"({a="1"})");
}

TEST_F(XlaBuilderTest, KeepsTheFirstError) {
  const XlaOp x = Input({2});
  const XlaOp bad = x + Input({3});
  Transpose(Dot(bad, x), {7});
  EXPECT_ERROR(builder_.GetShape(bad), "f32[2] and f32[3]");
  EXPECT_ERROR(builder_.Build(x), "add: cannot broadcast f32[2] and f32[3]");
}

TEST_F(XlaBuilderTest, RefusesMisuse) {
  EXPECT_FALSE(Neg(XlaOp()).valid());
  XlaBuilder empty("empty");
  EXPECT_ERROR(empty.Build(), "empty");
  XlaBuilder gap("gap");
  const XlaOp foreign = Parameter(&gap, 1, gap.MakeShape(kF32));
  EXPECT_ERROR(gap.Build(), "parameter 0 is missing");
  Add(Input(), foreign);
  EXPECT_ERROR(builder_.Build(), "another builder");
  XlaBuilder done("done");
  const XlaOp x = ConstantR0(&done, 1);
  ASSERT_OK(done.BuildModule());
  EXPECT_FALSE(Neg(x).valid());
  EXPECT_ERROR(done.first_error(), "built already");
}

TEST_F(XlaBuilderTest, ASubBuildersErrorReachesTheParent) {
  const XlaComputation bad = BuildComputation(
      &builder_, "bad", {builder_.MakeShape(kF32)},
      [](XlaOps x, XlaBuilder*) { return Reshape(x[0], {2}); });
  EXPECT_TRUE(bad.IsNull());
  EXPECT_ERROR(builder_.first_error(), "reshape");
}

TEST_F(XlaBuilderTest, ImportsAnUnrelatedComputation) {
  XlaComputation negate;
  {
    XlaBuilder other("negate");
    Scope scope(&other, {{"from", "other"}});
    Neg(Parameter(&other, 0, other.MakeShape(kF32)));
    ASSERT_OK_AND_ASSIGN(negate, other.Build());
  }
  Call(&builder_, negate, {Input()});
  builder_.CreateSubBuilder("abandoned");
  ASSERT_OK_AND_ASSIGN(const auto module, builder_.BuildModule());
  EXPECT_OK(VerifyModule(*module, {.unique_names = true}));
  EXPECT_EQ(module->computations().size(), 2);
  EXPECT_EQ(module->entry()->root()->callee()->root()->attributes().ToString(),
            R"({from="other"})");
  ASSERT_OK_AND_ASSIGN(const auto alone, negate.ToModule());
  EXPECT_OK(VerifyModule(*alone));
}

TEST_F(XlaBuilderTest, SharesReducersAndKeepsThemOutOfScopes) {
  Scope scope(&builder_, {{"a", "1"}});
  const Computation* add =
      CreateScalarAddComputation(kF32, &builder_).computation();
  EXPECT_EQ(CreateScalarAddComputation(kF32, &builder_).computation(), add);
  EXPECT_TRUE(add->root()->attributes().empty());
}

TEST_F(XlaBuilderTest, RemovesWhatIsUnusedButForEffects) {
  const XlaOp x = Input();
  Exp(Neg(Input()));
  const XlaComputation random = BuildComputation(
      &builder_, "random", {x.shape()}, [](XlaOps y, XlaBuilder*) {
        return RngUniform(y[0], y[0], y[0].shape());
      });
  Call(&builder_, random, {x});
  builder_.RemoveUnused(Abs(x));
  EXPECT_EQ(builder_.computation()->size(), 4);
}

}  // namespace
}  // namespace hlopipe
