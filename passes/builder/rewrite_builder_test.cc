#include "passes/builder/rewrite_builder.h"

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/factorizations.h"
#include "hlo/decompose/jacobi.h"
#include "hlo/decompose/reductions.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/core/conversion.h"
#include "passes/core/pipeline.h"
#include "passes/core/rules.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum ElementType;
using Make = std::function<XlaOp(XlaOp x, RewriteBuilder&)>;

constexpr std::string_view kCopy = R"(ENTRY main {
  x = f32[2,2] parameter(0)
  ROOT y = f32[2,2] copy(x), frontend_attributes={k="v"}, metadata={op_name="y"}
})";

// Replaces each instruction of that opcode by what `make` gives for its
// operand.
std::unique_ptr<Pass> Replacing(Opcode opcode, const Make& make) {
  const auto apply = [make](Instruction*, Rewriter& rewriter) {
    RewriteBuilder builder(rewriter);
    return rewriter.Replace(
        builder.InstructionOf(make(builder.Operand(0), builder)));
  };
  return MakeRulePass("test", {{"rule", {opcode}, apply}});
}

// RunPasses compares the values, and checks the contract.
PassRun RunRule(const Make& make, std::string_view hlo = kCopy,
                Opcode opcode = Opcode::kCopy, PassRunOptions options = {}) {
  PassRegistry registry;
  registry.Add("test", "", {}, [&](const PassOptionValues&) {
    return Replacing(opcode, make);
  });
  options.registry = &registry;
  return RunPasses("test", hlo, options);
}

void ExpectAllInherits(const Make& make, const PassRunOptions& options = {}) {
  const PassRun run = RunRule(make, kCopy, Opcode::kCopy, options);
  ASSERT_TRUE(run.changed);
  EXPECT_EQ(run.events(), "");
  for (const Computation* computation : run.module->computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->is(Opcode::kParameter)) continue;
      EXPECT_EQ(instruction->attributes().ToString(), R"({k="v"})")
          << instruction->name();
      EXPECT_EQ(instruction->metadata().fields().op_name, "y");
    }
  }
}

void ExpectIllFormed(const Make& make, std::string_view words) {
  SCOPED_TRACE(words);
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(kCopy));
  const std::string before = PrintModule(*module);
  Pipeline pipeline;
  pipeline.Add(Replacing(Opcode::kCopy, make));
  const absl::StatusOr<bool> changed = pipeline.Run(*module);
  EXPECT_ERROR(changed, "ill-formed rewrite of y by rule rule");
  EXPECT_ERROR(changed, words);
  EXPECT_EQ(PrintModule(*module), before);
}

XlaComputation Unary(XlaBuilder* builder, Shape shape, XlaOp (*op)(XlaOp)) {
  return BuildComputation(builder, "unary", {shape},
                          [&](XlaOps x, XlaBuilder*) { return op(x[0]); });
}

XlaOp NegateTwiceInALoop(XlaOp x, RewriteBuilder& builder) {
  const auto negate = [](XlaOp, XlaOps values,
                         XlaBuilder*) -> std::vector<XlaOp> {
    return {-values[0]};
  };
  return ForEachIndex(2, kS32, negate, {x}, "twice", &builder)[0];
}

TEST(RewriteBuilder, ImplicitBroadcastsInheritAndWhatIsUnusedGoes) {
  const PassRun run = RunRule([](XlaOp x, RewriteBuilder&) {
    Exp(x);
    return x * 1;
  });
  EXPECT_EQ(run.expression(),
            R"(multiply{k="v"}(x, broadcast{k="v"}(1{k="v"})))");
  EXPECT_EQ(run.module->Count(Opcode::kExp), 0);
}

TEST(RewriteBuilder, ReducersLoopsAndBranchesInherit) {
  ExpectAllInherits(
      [](XlaOp x, RewriteBuilder&) { return MaxOver(Broadcast(x, {3}), {0}); });
  ExpectAllInherits(NegateTwiceInALoop);
  ExpectAllInherits([](XlaOp x, RewriteBuilder& builder) {
    return Conditional(ConstantR0(&builder, true), -x,
                       Unary(&builder, x.shape(), Neg), x,
                       Unary(&builder, x.shape(), Exp));
  });
}

TEST(RewriteBuilder, NestedLoopsOfADecompositionInherit) {
  ExpectAllInherits(
      [](XlaOp x, RewriteBuilder&) {
        const auto [values, u, v] = FactorSingular(x);
        return Dot(Mul(u, values, {1}), Transpose(v, {1, 0}));
      },
      {.compare_values = false});
}

TEST(RewriteBuilder, AResultThatIsNotUsedLeavesNothing) {
  const PassRun run = RunRule([](XlaOp x, RewriteBuilder&) {
    FactorQr(x);
    return Neg(-x);
  });
  EXPECT_EQ(run.module->computations().size(), 1);
  EXPECT_EQ(run.module->instruction_count(), 3);
}

TEST(RewriteBuilder, CopiesTheComputationsOfOtherBuilders) {
  ExpectAllInherits([](XlaOp x, RewriteBuilder& builder) {
    const std::unique_ptr<XlaBuilder> sub = builder.CreateSubBuilder("sub");
    const XlaOp second = Parameter(sub.get(), 1, x.shape());
    Parameter(sub.get(), 0, x.shape());
    return Call(&builder,
                sub->BuildAndNoteError(MaxOver(Broadcast(second, {2}), {0})),
                {-x, x});
  });
}

TEST(RewriteBuilder, CallsAComputationOfTheModuleAsItIs) {
  const PassRun run = RunRule(
      [](XlaOp x, RewriteBuilder& builder) {
        const Instruction* map = x.instruction()->first_use()->user();
        return Call(&builder, RewriteBuilder::Callee(map->callee()), {x});
      },
      R"(f { a = f32[] parameter(0) ROOT n = f32[] negate(a), frontend_attributes={own="1"} }
         ENTRY main {
           x = f32[] parameter(0)
           ROOT y = f32[] map(x), dimensions={}, to_apply=f, frontend_attributes={k="v"}
         })",
      Opcode::kMap);
  EXPECT_EQ(run.expression(), R"(call{k="v"}(x))");
  EXPECT_EQ(run.AttributesOf(Opcode::kNegate), R"({own="1"})");
}

// Spells each copy out as a loop, and keeps all else.
class LoopingConversion : public Conversion, public Pass {
 public:
  std::string_view name() const override { return "convert"; }
  absl::Status Run(Rewriter& rewriter) const override {
    LoopingConversion conversion;
    rewriter.ConvertModule(conversion);
    return absl::OkStatus();
  }
  Shape ParameterShape(const Instruction* old) override { return old->shape(); }
  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& rewriter) override {
    if (!old->is(Opcode::kCopy)) return rewriter.CopyAs(old, spec);
    RewriteBuilder builder(rewriter);
    return builder.InstructionOf(
        NegateTwiceInALoop(builder.ValueOf(spec.operands[0]), builder));
  }
};

TEST(RewriteBuilder, ServesAConversion) {
  PassRegistry registry;
  registry.Add("convert", "", []() -> std::unique_ptr<Pass> {
    return std::make_unique<LoopingConversion>();
  });
  const PassRun run = RunPasses(
      "convert", kCopy, {.expect_fixed_point = false, .registry = &registry});
  EXPECT_EQ(run.AttributesOf(Opcode::kWhile), R"({k="v"})");
  EXPECT_EQ(run.AttributesOf(Opcode::kNegate), R"({k="v"})");
}

TEST(RewriteBuilder, ARefusalUndoesItAll) {
  const PassRun run =
      RunRule(NegateTwiceInALoop, kCopy, Opcode::kCopy, {.policies = "k=pin"});
  EXPECT_EQ(run.events(), "blocked k=v");
  EXPECT_EQ(run.module->computations().size(), 1);
  EXPECT_EQ(run.module->instruction_count(), 2);
}

TEST(RewriteBuilder, AnErrorMakesTheRewriteIllFormed) {
  ExpectIllFormed([](XlaOp x, RewriteBuilder&) { return x + Reshape(x, {4}); },
                  "cannot broadcast");
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder&) { return FactorQr(Reshape(x, {4})).q; },
      "QR takes matrices");
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder& b) {
        return Call(&b, Unary(&b, x.shape(), Not), {x});
      },
      "not: ");
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder& b) {
        return Call(&b, Unary(&b, {}, Neg), {x});
      },
      "has no shape");
  ExpectIllFormed([](XlaOp, RewriteBuilder&) { return XlaOp(); },
                  "not initialized");
  ExpectIllFormed([](XlaOp, RewriteBuilder& b) { return b.Operand(1); },
                  "no operand 1");
}

TEST(RewriteBuilder, ABodyCannotReachOutside) {
  const auto calling = [](const std::function<XlaOp(XlaOp, XlaOp)>& body) {
    return [body](XlaOp x, RewriteBuilder& builder) {
      const XlaComputation callee = BuildComputation(
          &builder, "f", {x.shape()},
          [&](XlaOps inner, XlaBuilder*) { return body(x, inner[0]); });
      return Call(&builder, callee, {x});
    };
  };
  ExpectIllFormed(calling([](XlaOp outer, XlaOp) { return -outer; }),
                  "a value of its caller");
  ExpectIllFormed(
      calling([](XlaOp outer, XlaOp inner) { return inner + outer; }),
      "another builder");
  ExpectIllFormed(calling([](XlaOp outer, XlaOp) { return outer; }),
                  "another builder");
}

TEST(RewriteBuilder, OnlyTheContractAnnotates) {
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder& builder) {
        XlaScopedFrontendAttributesAssignment scope(&builder, {{"a", "b"}});
        return -x;
      },
      "cannot annotate");
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder& builder) {
        XlaBuilder other("other");
        other.SetFrontendAttributes({{"a", "b"}});
        return Call(&builder, Unary(&other, x.shape(), Neg), {x});
      },
      "cannot keep the annotations");
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder& b) { return Parameter(&b, 0, x.shape()); },
      "cannot add a parameter");
  ExpectIllFormed(
      [](XlaOp x, RewriteBuilder& b) {
        return Call(&b, b.BuildAndNoteError(x), {x});
      },
      "cannot be built");
}

}  // namespace
}  // namespace hlopipe
