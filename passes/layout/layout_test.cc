#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/builtin.h"
#include "passes/core/layout_needs.h"
#include "passes/core/target.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;

// What XLA's verifier checks of layouts, and what the target needs.
void ExpectLaidOut(const Module& module, const Target& target) {
  EXPECT_GE(module.stage(), Stage::kLaidOut);
  for (const Computation* computation : module.computations()) {
    for (const Instruction* op : computation->instructions()) {
      SCOPED_TRACE(op->name());
      const Shape shape = op->shape();
      EXPECT_TRUE(HasLayoutsThatTargetNeeds(op, target));
      for (size_t i = 0; i < op->num_operands(); ++i) {
        const Shape operand = op->operand(i)->shape();
        if (IsElementwise(op->opcode()) && operand.rank() > 0)
          EXPECT_EQ(operand.minor_to_major(), shape.minor_to_major());
        if (op->is(kTuple)) EXPECT_EQ(operand, shape.element(i));
        if (op->is(kGetTupleElement))
          EXPECT_EQ(operand.element(op->Get(field::kTupleIndex)), shape);
        if (op->is(kCall) || op->is(kFusion))
          EXPECT_EQ(operand, op->callee()->parameter(i)->shape());
        if (op->is(kConditional) && i > 0)
          EXPECT_EQ(operand, op->callee(i - 1)->parameter(0)->shape());
      }
      if (op->is(kDynamicUpdateSlice) || op->is(kWhile))
        EXPECT_EQ(op->operand(0)->shape(), shape);
      if (op->is(kWhile)) {
        EXPECT_EQ(op->callee(0)->parameter(0)->shape(), shape);
        EXPECT_EQ(op->callee(1)->parameter(0)->shape(), shape);
        EXPECT_EQ(op->callee(1)->root()->shape(), shape);
      } else if (CallsOnArrays(op->opcode()) && !op->is(kAsyncStart)) {
        for (const Computation* callee : op->callees())
          EXPECT_EQ(callee->root()->shape(), shape);
      }
    }
  }
}

// Its dots read their second operand by columns.
Target ByColumns() {
  Target target;
  target.layouts().Require(kDot, [](const Instruction*) {
    return LayoutNeeds{.operands = {DimVector{1, 0}, DimVector{0, 1}},
                       .result = DimVector{1, 0}};
  });
  return target;
}

PassRun LayOut(std::string_view hlo, const Target& target = {},
               std::string_view passes = "layout-assignment") {
  PassRun run = RunPasses(passes, hlo, {.target = &target});
  if (run.module != nullptr) ExpectLaidOut(*run.module, target);
  return run;
}

#define DOT_DIMS "lhs_contracting_dims={1}, rhs_contracting_dims={0}"

TEST(LayoutTest, TransposesAndReshapesBecomeBitcasts) {
  EXPECT_EQ(LayOut(R"(
    x = f32[2,3,4] parameter(0)
    t = f32[4,2,3] transpose(x), dimensions={2,0,1}, frontend_attributes={k="v"}
    n = f32[4,2,3] negate(t)
    r = f32[4,6] reshape(n)
    ROOT u = f32[6,4] transpose(r), dimensions={1,0})")
                .expression(),
            R"(bitcast(bitcast(negate(bitcast{k="v"}(x)))))");
}

TEST(LayoutTest, ATransposeThatMustMoveBytesStaysAndNeedsNoCopy) {
  EXPECT_EQ(LayOut(R"(
    x = f32[3,3] parameter(0)
    t = f32[3,3] transpose(x), dimensions={1,0}
    ROOT s = f32[3,3] add(x, t))")
                .expression(),
            "add(x, transpose(x))");
}

TEST(LayoutTest, ATypeThatTheTargetLacksIsCopiedOnlyWhereItMustBe) {
  Target target = ByColumns();
  target.Remove(ElementType::kS8);
  EXPECT_EQ(LayOut(R"(
    x = f32[4,4] parameter(0)
    w = s8[4,4] parameter(1)
    wide = f32[4,4] convert(w)
    ROOT d = f32[4,4] dot(x, wide), )" DOT_DIMS,
                   target)
                .expression(),
            "dot(x, copy(convert(w)))");
  const PassRun run = LayOut(R"(
    w = s8[4,4]{1,0} parameter(0)
    ROOT c = s8[4,4]{0,1} custom-call(w), custom_call_target="f",
        operand_layout_constraints={s8[4,4]{0,1}})",
                             target);
  EXPECT_EQ(run.expression(), "custom-call(copy(w))");
  EXPECT_TRUE(target.IsLegal(run.module->entry()->root()->operand(0)));
}

TEST(LayoutTest, ACopyHasTheHintsOfItsUsersAndServesAllThatAgree) {
  const PassRun run = LayOut(R"(
    x = f32[4,4] parameter(0)
    w = f32[4,4] parameter(1)
    a = f32[4,4] dot(x, w), )" DOT_DIMS R"(, frontend_attributes={k="1"}
    b = f32[4,4] dot(a, w), )" DOT_DIMS R"(, frontend_attributes={k="1"}
    c = f32[4,4] dot(b, w), )" DOT_DIMS R"(, frontend_attributes={k="2"}
    t = f32[4,4] transpose(w), dimensions={1,0}
    ROOT d = f32[4,4] dot(c, t), )" DOT_DIMS,
                             ByColumns());
  EXPECT_EQ(run.AttributesOf(kCopy), R"({k="1"} {k="2"})");
  EXPECT_EQ(run.module->Count(kTranspose), 0);
}

TEST(LayoutTest, TheEntrysLayoutsHoldAndTheMajorityDecidesTheRest) {
  const PassRun run = LayOut(R"(
    HloModule m, entry_computation_layout={(f32[2,3]{0,1}, f32[2,3]{1,0})->f32[2,3]{0,1}}
    ENTRY main {
      x = f32[2,3] parameter(0)
      y = f32[2,3] parameter(1)
      one = f32[] constant(1)
      ones = f32[2,3] broadcast(one), dimensions={}
      a = f32[2,3] add(x, ones)
      ROOT s = f32[2,3] multiply(a, y) })");
  EXPECT_EQ(run.expression(), "multiply(add(x, broadcast(1)), copy(y))");
  EXPECT_THAT(run.text(), HasSubstr("x = f32[2,3]{0,1} parameter(0)"));
  EXPECT_THAT(run.text(), HasSubstr("s = f32[2,3]{0,1} multiply"));
}

TEST(LayoutTest, ACopyStandsBeforeALoopRatherThanInIt) {
  const PassRun run = LayOut(R"(
    more {
      s = (s32[], f32[4,4], f32[4,4]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] constant(3)
      ROOT less = pred[] compare(i, n), direction=LT }
    body {
      s = (s32[], f32[4,4], f32[4,4]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      x = f32[4,4] get-tuple-element(s), index=1
      w = f32[4,4] get-tuple-element(s), index=2
      one = s32[] constant(1)
      j = s32[] add(i, one)
      y = f32[4,4] dot(x, w), )" DOT_DIMS R"(
      ROOT t = (s32[], f32[4,4], f32[4,4]) tuple(j, y, w) }
    ENTRY main {
      x = f32[4,4] parameter(0)
      w = f32[4,4] parameter(1)
      zero = s32[] constant(0)
      t = (s32[], f32[4,4], f32[4,4]) tuple(zero, x, w)
      l = (s32[], f32[4,4], f32[4,4]) while(t), condition=more, body=body
      ROOT r = f32[4,4] get-tuple-element(l), index=1 })",
                             ByColumns());
  EXPECT_EQ(run.expression(), "get-tuple-element(while(tuple(0, x, copy(w))))");
  EXPECT_EQ(run.module->Count(kCopy), 1);
}

TEST(LayoutTest, ACustomCallGetsItsConstraintsOrElseRowMajor) {
  const PassRun run = LayOut(R"(
    x = f32[2,3] parameter(0)
    a = f32[2,3]{0,1} custom-call(x), custom_call_target="f",
      operand_layout_constraints={f32[2,3]{0,1}},
      output_to_operand_aliasing={{}: (0, {})}
    ROOT b = f32[2,3] custom-call(a), custom_call_target="g")");
  EXPECT_EQ(run.expression(), "custom-call(copy(custom-call(copy(x))))");
}

TEST(LayoutTest, EachArrayOfACollectiveKeepsItsOwnLayout) {
  const PassRun run = LayOut(R"(
    sum {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT s = f32[] add(a, b) }
    ENTRY main {
      x = f32[2,3]{0,1} parameter(0)
      y = f32[2,3] parameter(1)
      s = (f32[2,3], f32[2,3]) all-reduce-start(x, y), replica_groups={}, to_apply=sum
      ROOT d = (f32[2,3]{0,1}, f32[2,3]) all-reduce-done(s) })");
  EXPECT_EQ(run.expression(), "all-reduce-done(all-reduce-start(x, y))");
  EXPECT_THAT(run.text(), HasSubstr("s = (f32[2,3]{0,1}, f32[2,3]{1,0})"));
}

TEST(LayoutTest, TheSimplifierAndFusionWorkOnAnyLayouts) {
  const PassRun run = LayOut(R"(
    x = f32[2,3,4]{0,1,2} parameter(0)
    y = f32[12,2] parameter(1)
    n = f32[2,3,4] negate(x)
    t = f32[4,3,2] transpose(n), dimensions={2,1,0}
    r = f32[12,2] reshape(t)
    ROOT s = f32[12,2] add(r, y))",
                             {}, "layout-assignment,algsimp,fusion");
  EXPECT_EQ(run.expression(), "fusion(y, x)");
  EXPECT_EQ(run.module->Count(kBitcast), 1);
}

std::string ErrorOf(std::string_view hlo, const Target& target) {
  const auto module = ParseModule(hlo).value();
  return std::string(BuiltInPasses()
                         .Parse("layout-assignment")
                         ->Run(*module, {.target = &target})
                         .status()
                         .message());
}

TEST(LayoutTest, NeedsThatCannotBeMetAreErrors) {
  constexpr std::string_view kNegation = R"(ENTRY main {
    x = f32[2,3] parameter(0)
    ROOT n = f32[2,3] negate(x) })";
  const auto needing = [](const LayoutNeeds& needs) {
    Target target;
    target.layouts().Require(kNegate,
                             [needs](const Instruction*) { return needs; });
    return target;
  };
  EXPECT_THAT(ErrorOf(kNegation, needing({{DimVector{0, 1}}, DimVector{1, 0}})),
              HasSubstr("n needs the layouts {0,1} and row-major"));
  EXPECT_THAT(ErrorOf(kNegation, needing({{}, DimVector{1, 1}})),
              HasSubstr("{1,1} for n, which is no order"));
  EXPECT_THAT(
      ErrorOf(absl::StrCat("HloModule m, is_scheduled=true\n", kNegation),
              needing({{}, DimVector{0, 1}})),
      HasSubstr("laid out already, and the target needs other layouts"));
}

// The same order for all arrays of one rank, in each place of each opcode.
Target RandomTarget(uint64_t seed) {
  const auto order = [seed](Opcode opcode, size_t place, Shape shape) {
    std::mt19937_64 random(seed * 4096 + static_cast<int>(opcode) * 8 + place);
    DimVector dims = Sequence(shape.rank());
    absl::c_shuffle(dims, random);
    return random() % 4 == 0 ? std::nullopt : std::optional(dims);
  };
  Target target;
  for (const Opcode opcode : {kDot, kConvolution, kGather, kBroadcast}) {
    target.layouts().Require(opcode, [=](const Instruction* op) {
      LayoutNeeds needs = {.result = order(opcode, 7, op->shape())};
      for (size_t i = 0; i < op->num_operands(); ++i)
        needs.operands.push_back(order(opcode, i, op->operand(i)->shape()));
      return needs;
    });
  }
  for (const Opcode opcode :
       {kAdd, kMaximum, kSlice, kReduce, kSort, kDynamicUpdateSlice}) {
    target.layouts().Require(opcode, [=](const Instruction* op) {
      return LayoutNeeds{{order(opcode, 0, op->operand(0)->shape())}};
    });
  }
  return target;
}

TEST(LayoutTest, RandomModulesKeepTheirValuesUnderRandomNeeds) {
  size_t copies = 0, bitcasts = 0;
  for (uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    const Target target = RandomTarget(seed);
    const std::unique_ptr<Module> module = RandomModule(seed, {.size = 24});
    const std::string_view passes =
        seed % 3 == 0 ? "fusion,layout-assignment" : "layout-assignment";
    for (const std::string_view step :
         {passes, std::string_view("fix(default,fusion)")}) {
      const auto changed =
          RunChecked(BuiltInPasses().Parse(step).value(), *module,
                     {.numerics = Numerics::kStrict, .target = &target},
                     {.fixed_point = seed % 3 != 0, .needs_values = false});
      EXPECT_TRUE(changed.ok()) << changed.status();
      ExpectLaidOut(*module, target);
      EXPECT_FALSE(HasFailure()) << seed << step << PrintModule(*module);
    }
    copies += module->Count(kCopy);
    bitcasts += module->Count(kBitcast);
  }
  EXPECT_GT(copies, 50);
  EXPECT_GT(bitcasts, 50);
}

}  // namespace
}  // namespace hlopipe
