#include "hlo/ir/module.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/clone.h"
#include "hlo/ir/derive.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

class ModuleTest : public testing::Test {
 protected:
  Instruction* Add(Opcode opcode, absl::Span<Instruction* const> operands,
                   std::string_view name) {
    return module_.AddInstruction(main_, {opcode, scalar_, operands}, name);
  }

  std::string Order() const {
    std::string names;
    for (const Instruction* instruction : main_->instructions())
      absl::StrAppend(&names, instruction->name());
    return names;
  }

  Module module_{"m"};
  Computation* main_ = module_.AddComputation("main");
  Shape scalar_ = Shape::Scalar(module_.context(), ElementType::kF32);
};

TEST_F(ModuleTest, UsesFollowEveryEdit) {
  Instruction* x = Add(Opcode::kParameter, {}, "x");
  Instruction* y = Add(Opcode::kNegate, {x}, "y");
  Instruction* z = Add(Opcode::kAdd, {y, y}, "z");
  module_.SetRoot(main_, z);
  EXPECT_EQ(y->num_uses(), 2);
  module_.ReplaceAllUses(y, x);
  module_.Erase(y);
  EXPECT_EQ(x->num_uses(), 2);
  EXPECT_EQ(z->operand(1), x);
  EXPECT_EQ(Order(), "xz");
  EXPECT_EQ(module_.Count(Opcode::kNegate), 0);
  EXPECT_TRUE(y->is_erased());
}

TEST_F(ModuleTest, AUseKnowsItsPlaceAmongAnyNumberOfOperands) {
  for (size_t count = 1; count < 7; ++count) {
    Instruction* x = Add(Opcode::kParameter, {}, "");
    Instruction* y = Add(Opcode::kParameter, {}, "");
    Instruction* user = module_.AddInstruction(
        main_, {Opcode::kCall, scalar_, std::vector(count, x), {}, {main_}});
    module_.SetOperand(user, count / 2, y);
    module_.ReplaceAllUses(x, y);
    std::vector<bool> seen(count);
    for (const Use* use = y->first_use(); use != nullptr; use = use->next()) {
      EXPECT_EQ(use->user(), user);
      seen.at(use->operand_index()) = true;
    }
    EXPECT_EQ(seen, std::vector(count, true));
    EXPECT_EQ(x->first_use(), nullptr);
    EXPECT_EQ(user->callee(), main_);
  }
}

TEST_F(ModuleTest, ANameOutlivesItsReplacement) {
  Instruction* x = Add(Opcode::kParameter, {}, "x.1");
  const std::string_view before = x->name();
  module_.SetName(x, "y.9999998");
  EXPECT_EQ(before, "x.1");
  EXPECT_EQ(x->name(), "y.9999998");
  EXPECT_EQ(Add(Opcode::kAbs, {x}, "")->name(), "abs.9999999");
  const Instruction* last = Add(Opcode::kAbs, {x}, "");
  EXPECT_EQ(last->name(), "abs.10000000");
  EXPECT_EQ(module_.FreshNameLike(last), NameParts{"abs.10000001"});
}

TEST_F(ModuleTest, ControlEdgesGoWithTheirInstruction) {
  Instruction* a = Add(Opcode::kParameter, {}, "a");
  Instruction* b = Add(Opcode::kNegate, {a}, "b");
  module_.AddControlEdge(a, b);
  module_.AddControlEdge(a, b);
  EXPECT_EQ(a->control_successors().size(), 1);
  module_.Erase(b);
  EXPECT_FALSE(a->has_control_edges());
}

TEST_F(ModuleTest, FreshNamesAvoidEveryGivenOne) {
  Add(Opcode::kParameter, {}, "x.999999999");
  Add(Opcode::kParameter, {}, "x.1000000000");
  EXPECT_EQ(module_.FreshName("x.7"), "x.1000000001");
  EXPECT_EQ(module_.FreshName("3d/conv"), "_3d_conv.1000000002");
}

TEST_F(ModuleTest, CalleesComeFirstHoweverDeep) {
  Computation* caller = main_;
  module_.SetEntry(main_);
  for (int i = 0; i < 100'000; ++i) {
    Computation* callee = module_.AddComputation("f");
    module_.AddInstruction(caller, {Opcode::kCall, scalar_, {}, {}, {callee}});
    caller = callee;
  }
  const std::vector<Computation*> order = module_.ComputationsInPostOrder();
  EXPECT_EQ(order.front(), caller);
  EXPECT_EQ(order.back(), main_);
}

constexpr char kAnnotated[] = R"(
  sum {
    a = f32[] parameter(0)
    ROOT b = f32[] add(a, a)
  }
  ENTRY main {
    x = f32[1,4] parameter(0), sharding={devices=[1,2]<=[2]}, frontend_attributes={k="x",own="1"}, metadata={op_name="x"}
    c = f32[] constant(1), sharding={replicated}, frontend_attributes={k="c"}
    same = f32[1,4] negate(x), frontend_attributes={own="2"}, control-predecessors={c}
    ROOT other = f32[] call(c), to_apply=sum
  })";

TEST(CloneModule, PrintsTheSameOnceTheSourceIsGone) {
  ASSERT_OK_AND_ASSIGN(std::unique_ptr<Module> module, ParseModule(kAnnotated));
  const std::string text = PrintModule(*module);
  module = CloneModule(*module);
  EXPECT_EQ(PrintModule(*module), text);
}

TEST(DeriveAnnotations, GivesTheShardingOnlyWhereTheShapeAllows) {
  const auto module = ParseModule(R"(ENTRY e {
    x = f32[4] parameter(0), sharding={devices=[2]<=[2]}, frontend_attributes={k="v"}
  })")
                          .value();
  const Instruction* x = module->entry()->root();
  const Annotations same =
      DeriveAnnotations(x->annotations(), x->shape(),
                        x->shape().WithElementType(ElementType::kPred));
  const Annotations other = DeriveAnnotations(x->annotations(), x->shape(),
                                              x->shape().WithDims({2, 2}));
  EXPECT_EQ(same.sharding, x->sharding());
  EXPECT_TRUE(other.sharding.empty());
  EXPECT_EQ(other.attributes, x->attributes());
}

}  // namespace
}  // namespace hlopipe
