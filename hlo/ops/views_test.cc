// The views, and the traits of the opcode table.

#include <cmath>
#include <complex>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/collective.h"
#include "hlo/ops/constants.h"
#include "hlo/ops/control_flow.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"
#include "hlo/text/parser.h"
#include "hlo/verify/shape_inference.h"

namespace hlopipe {
namespace {

using enum Opcode;

const Instruction* Named(const Module& module, std::string_view name) {
  for (const Instruction* instruction : module.entry()->instructions()) {
    if (instruction->name() == name) return instruction;
  }
  return nullptr;
}

class ViewsTest : public testing::Test {
 protected:
  const Instruction* Get(std::string_view name) const {
    return Named(*module_, name);
  }

 private:
  const std::unique_ptr<Module> module_ =
      ParseModule(Input::Read("hlo/ops/testdata/maps.hlo").value().contents())
          .value();
};

TEST_F(ViewsTest, Dot) {
  EXPECT_FALSE(ViewAs<DotView>(Get("convolution")));
  const DotView dot(Get("ragged_lists"));
  EXPECT_EQ(dot.lhs().free, DimVector({1}));
  EXPECT_EQ(dot.rhs().groups, Dims({0}));
  EXPECT_EQ(dot.rhs().batch, Dims({1}));
  EXPECT_EQ(dot.rhs().free, DimVector({3}));
  EXPECT_EQ(dot.terms(), 6);
  EXPECT_EQ(dot.DimsOfGroupSizes(), DimVector({0}));
}

TEST_F(ViewsTest, GatherAndScatter) {
  const GatherScatterView gather(Get("batched_lookup"));
  EXPECT_EQ(gather.roles().spanned, DimVector({1, 2}));
  EXPECT_EQ(gather.roles().batch, DimVector({1, 3}));
  EXPECT_EQ(gather.WindowSizes(), DimVector({1, 2, 6}));
  EXPECT_TRUE(gather.updates().empty());
  const GatherScatterView scatter(Get("batched_scatter"));
  EXPECT_EQ(scatter.operands().size(), 2);
  EXPECT_EQ(scatter.indices(), Get("ids"));
  EXPECT_EQ(scatter.updates()[1], Get("rows"));
  EXPECT_EQ(scatter.WindowSizes(), DimVector({1, 1, 6}));
  EXPECT_EQ(scatter.roles().BatchPositionOf(0), 0);
}

TEST_F(ViewsTest, WindowsAndReductions) {
  const ConvolutionView convolution(Get("batch_groups"));
  EXPECT_EQ(convolution.output().batch, 3);
  EXPECT_EQ(convolution.kernel().input_feature, 2);
  EXPECT_EQ(convolution.window().sizes(), DimVector({2, 1}));
  EXPECT_EQ(convolution.terms(), 12);
  EXPECT_FALSE(convolution.window().DilatesInput());
  const ReductionView reduce(Get("reduce"));
  EXPECT_EQ(reduce.kept_dims(), DimVector({1}));
  EXPECT_EQ(reduce.initial_values()[0], Get("s"));
  EXPECT_EQ(ReducerOpcode(reduce.reducer()), kAdd);
  EXPECT_EQ(ReducerOpcode(Get("sort")->callee()), std::nullopt);
}

TEST(CollectiveViewTest, TellsDataAndIds) {
  using enum CollectiveView::Ids;
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
    main {
      x = f32[4] parameter(0)
      order = f32[] parameter(1)
      a = (f32[8], f32[]) all-gather(x, order), dimensions={0}
      b = (f32[4], f32[8]) all-gather-start(x), dimensions={0}, channel_id=1
      done = f32[8] all-gather-done(b)
      c = f32[8] all-gather(x), dimensions={0}, channel_id=2, use_global_device_ids=true
      d = f32[4] collective-permute(x), source_target_pairs={{0,1}}, channel_id=3
    })"));
  const auto view = [&](std::string_view name) {
    return ViewAs<CollectiveView>(Named(*module, name));
  };
  EXPECT_FALSE(view("done"));
  EXPECT_EQ(view("a")->data().size(), 1);
  EXPECT_EQ(view("b")->kind(), kAllGather);
  EXPECT_EQ(view("b")->result_shape().ToString(), "f32[8]");
  EXPECT_EQ(view("d")->dimension(), std::nullopt);
  EXPECT_EQ(view("a")->ids(), kReplicas);
  EXPECT_EQ(view("b")->ids(), kReplicasWithAllPartitions);
  EXPECT_EQ(view("c")->ids(), kDevices);
  EXPECT_EQ(view("d")->ids(), kPartitions);
}

TEST(ControlFlowTest, SelectorPicksBranch) {
  EXPECT_EQ(BranchFor(Literal::Scalar(true), 2), 0);
  EXPECT_EQ(BranchFor(Literal::Scalar(false), 2), 1);
  EXPECT_EQ(BranchFor(Literal::Scalar(1), 3), 1);
  EXPECT_EQ(BranchFor(Literal::Scalar(-1), 3), 2);
  EXPECT_EQ(BranchFor(Literal::Scalar(7), 3), 2);
}

TEST(AlgebraTest, TellsConstantsAndMixedPrecisions) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
    main {
      one = f32[] constant(1)
      ones = f32[4] broadcast(one), dimensions={}
      rounded = bf16[4] broadcast(one), dimensions={}
      elided = f32[4] constant({...})
      sum = f32[4] add(ones, rounded)
      convert = f32[4] convert(rounded)
      dot = f32[] dot(ones, rounded), lhs_contracting_dims={0}, rhs_contracting_dims={0}
      tuple = (f32[4], bf16[4]) tuple(ones, rounded)
    })"));
  const auto get = [&](std::string_view name) { return Named(*module, name); };
  EXPECT_TRUE(IsIdentityOf(kMultiply, get("ones")));
  EXPECT_FALSE(IsIdentityOf(kMaximum, get("ones")));
  for (const char* name : {"rounded", "elided"}) {
    EXPECT_TRUE(IsConstantValue(get(name))) << name;
    EXPECT_EQ(ConstantOf(get(name)), nullptr) << name;
  }
  for (const char* name : {"rounded", "sum"})
    EXPECT_TRUE(MixesPrecisions(get(name))) << name;
  for (const char* name : {"ones", "convert", "dot", "tuple"})
    EXPECT_FALSE(MixesPrecisions(get(name))) << name;
}

TEST(AlgebraTest, IdentityElementsChangeNoBit) {
  Module module("identities");
  Computation* computation = module.AddComputation("main");
  int checked = 0;
  for (int t = 0; t < kNumElementTypes; ++t) {
    const auto type = static_cast<ElementType>(t);
    if (!IsArrayType(type)) continue;
    std::vector<Literal> values;
    for (const double number : {0.0, -0.0, 1.0, -1.0, 3.0})
      values.push_back(Literal::FromDouble(type, number));
    if (type == ElementType::kC64)
      values.push_back(Literal::Scalar(std::complex(-0.0f, -0.0f)));
    if (!IsComplex(type))
      values.insert(values.end(),
                    {Literal::Lowest(type), Literal::Highest(type)});
    const Shape scalar = Shape::Scalar(module.context(), type);
    Instruction* x = module.AddInstruction(computation, {kParameter, scalar});
    const std::vector<Instruction*> operands = {x, x};
    for (const Opcode opcode : OpcodesWhere(IsElementwise)) {
      const std::optional<Literal> identity = IdentityElement(opcode, type);
      const InstructionSpec spec = {opcode, scalar, operands};
      if (!identity || !InferShape(module.context(), spec).ok()) continue;
      for (const Literal& value : values) {
        const absl::StatusOr<Literal> result =
            EvaluateOperation(spec, {value, *identity});
        if (!result.ok() || std::isnan(value.GetDouble())) continue;
        EXPECT_TRUE(*result == value)
            << absl::StrCat(opcode, " of ", scalar, " ", value.GetDouble());
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 1000);
}

TEST(TraitsTest, AgreeWithNamesAndFields) {
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    const std::string_view name = Name(opcode);
    SCOPED_TRACE(name);
    EXPECT_EQ(StartsAsync(opcode),
              name.ends_with("-start") || opcode == kSend || opcode == kRecv);
    EXPECT_EQ(FinishesAsync(opcode), name.ends_with("-done"));
    const bool has_callee =
        absl::c_any_of(Info(opcode).fields, [](FieldUse use) {
          return Info(use.field).kind == FieldKind::kCallee;
        });
    EXPECT_TRUE(has_callee || !(CallsOnArrays(opcode) || Accumulates(opcode)));
  }
}

}  // namespace
}  // namespace hlopipe
