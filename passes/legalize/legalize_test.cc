#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/text/parser.h"
#include "passes/builtin.h"
#include "passes/core/target.h"
#include "passes/legalize/target_file.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/same_values.h"

namespace hlopipe {
namespace {

using enum Opcode;

Target Without(std::string_view list) {
  Target target;
  EXPECT_OK(RemoveFromTarget(list, target));
  return target;
}

PassRun Legalized(std::string_view hlo, const Target& target,
                  Numerics numerics = Numerics::kDefault) {
  return RunPasses("legalize", hlo, {.numerics = numerics, .target = &target});
}

absl::Status StatusOf(std::string_view passes, std::string_view hlo,
                      const Target& target, RunOptions options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           ParseModule(hlo));
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           BuiltInPasses().Parse(passes));
  HLOPIPE_RETURN_IF_ERROR(options.policies.Parse("probe=pin"));
  options.target = &target;
  return pipeline.Run(*module, options).status();
}

// For what RunPasses has no budget to evaluate, or cannot evaluate as given.
PassRun ExpectLegalizedEquals(std::string_view hlo, const Target& target,
                              std::string_view reference) {
  PassRun run =
      RunPasses("legalize", hlo, {.compare_values = false, .target = &target});
  EXPECT_OK(CheckSameValues(
      **ParseModule(reference),
      [&](absl::Span<const Literal> arguments) {
        return EvaluateModule(*run.module, arguments);
      },
      Closeness::kByElement, /*seed=*/0, /*rounds=*/1));
  return run;
}

constexpr std::string_view kOneLogistic =
    "ENTRY main { x = f32[4] parameter(0) ROOT y = f32[4] logistic(x) }";

TEST(Legalize, LeavesWhatTheTargetHas) {
  EXPECT_FALSE(Legalized(kOneLogistic, Without("sort")).changed);
  EXPECT_FALSE(RunPasses("legalize", kOneLogistic).changed);
}

TEST(Legalize, ExpandsWhateverTheNumerics) {
  EXPECT_EQ(Legalized(kOneLogistic, Without("logistic"), Numerics::kStrict)
                .expression(),
            "divide(broadcast(1), add(broadcast(1), exponential(negate(x))))");
}

TEST(Legalize, ExpandsMixedPrecisions) {
  EXPECT_EQ(Legalized("x = bf16[4] parameter(0) ROOT y = f32[4] logistic(x)",
                      Without("logistic"))
                .module->Count(kLogistic),
            0);
}

TEST(Legalize, PrefersAnExactExpansionUnderStrictNumerics) {
  constexpr std::string_view kSums = R"(
    sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT s = f32[] add(a, b) }
    ENTRY main {
      x = f32[4] parameter(0) i = s32[9] parameter(1) u = f32[9] parameter(2)
      ROOT y = f32[4] scatter(x, i, u), update_window_dims={}, inserted_window_dims={0},
        scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
    })";
  const Target target = Without("scatter");
  EXPECT_EQ(Legalized(kSums, target).module->Count(kWhile), 0);
  EXPECT_EQ(Legalized(kSums, target, Numerics::kStrict).module->Count(kWhile),
            1);
}

TEST(Legalize, ReachesIntoReducersFusionsAndLoops) {
  const PassRun run = Legalized(R"(
    r { a = f32[] parameter(0) b = f32[] parameter(1) l = f32[] logistic(b) ROOT m = f32[] maximum(a, l) }
    f { p = f32[4] parameter(0) ROOT l = f32[4] logistic(p) }
    c { s = f32[] parameter(0) h = f32[] constant(0.6) ROOT t = pred[] compare(s, h), direction=LT }
    b { s = f32[] parameter(0) ROOT l = f32[] logistic(s) }
    ENTRY main {
      x = f32[4] parameter(0)
      z = f32[] constant(0)
      y = f32[4] fusion(x), kind=kLoop, calls=f
      m = f32[] reduce(y, z), dimensions={0}, to_apply=r
      ROOT w = f32[] while(m), condition=c, body=b
    })",
                                Without("logistic"));
  EXPECT_EQ(run.module->Count(kLogistic), 0);
  EXPECT_EQ(run.module->Count(kFusion), 1);
}

TEST(Legalize, UndoesAFusionThatGainsALoop) {
  const PassRun run = Legalized(R"(
    f { p = f32[9999] parameter(0) q = s32[3] parameter(1)
        ROOT g = f32[3] gather(p, q), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0},
          index_vector_dim=1, slice_sizes={1} }
    ENTRY main {
      x = f32[9999] parameter(0) i = s32[3] parameter(1)
      ROOT y = f32[3] fusion(x, i), kind=kLoop, calls=f
    })",
                                Without("gather"));
  EXPECT_EQ(run.module->Count(kFusion), 0);
  EXPECT_EQ(run.module->Count(kWhile), 1);
}

TEST(Legalize, InlinesTheCallsOfAReducerRatherThanLoopOverElements) {
  const PassRun run = Legalized(R"(
    g { a = f32[] parameter(0) ROOT n = f32[] negate(a) }
    f { a = f32[] parameter(0) ROOT c = f32[] call(a), to_apply=g }
    ENTRY main { x = f32[4] parameter(0) ROOT y = f32[4] map(x), dimensions={0}, to_apply=f })",
                                Without("map"));
  EXPECT_EQ(run.expression(), "negate(x)");
}

TEST(Legalize, TheHintsOfAReducerWinOverItsCallers) {
  const PassRun run = Legalized(R"(
    f { a = f32[] parameter(0) ROOT n = f32[] negate(a), frontend_attributes={k="in"} }
    ENTRY main {
      x = f32[4] parameter(0)
      ROOT y = f32[4] map(x), dimensions={0}, to_apply=f, frontend_attributes={k="out",u="v"}
    })",
                                Without("map"));
  EXPECT_EQ(run.expression(), R"(negate{k="in",u="v"}(x))");
}

// --- Cost.

TEST(Legalize, AWeightGradientTakesFewInstructions) {
  constexpr std::string_view kGradient = R"(ENTRY main {
    x = f32[2,48,48,2] parameter(0)
    g = f32[2,48,48,3] parameter(1)
    ROOT w = f32[3,3,2,3] convolution(x, g), window={size=48x48 pad=1_1x1_1}, dim_labels=f01b_i01o->01bf })";
  const PassRun run = Legalized(kGradient, Without("convolution"));
  EXPECT_EQ(run.module->Count(kDot), 1);
  EXPECT_LT(run.module->instruction_count(), 30);
}

TEST(Legalize, ARunningTotalTakesLogarithmicSteps) {
  const PassRun run = Legalized(R"(
    sum { a = s32[] parameter(0) b = s32[] parameter(1) ROOT s = s32[] add(a, b) }
    ENTRY main {
      x = s32[1024] parameter(0) z = s32[] constant(0)
      ROOT y = s32[1024] reduce-window(x, z), window={size=1024 pad=1023_0}, to_apply=sum
    })",
                                Without("reduce-window"));
  EXPECT_EQ(run.module->Count(kAdd), 10);
}

TEST(Legalize, MakesLargeIntermediateArraysInParts) {
  constexpr std::string_view kLarge[] = {
      R"(x = f32[1000] parameter(0) i = s32[4501] parameter(1)
         ROOT y = f32[4501] gather(x, i), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0},
           index_vector_dim=1, slice_sizes={1})",
      R"(x = f32[1,1,4400] parameter(0) w = f32[1,1,2000] parameter(1)
         ROOT y = f32[1,1,2401] convolution(x, w), window={size=2000}, dim_labels=bf0_oi0->bf0)"};
  for (const std::string_view body : kLarge) {
    const std::string hlo = absl::StrCat("ENTRY main {", body, "}");
    const PassRun run =
        ExpectLegalizedEquals(hlo, Without("convolution,gather"), hlo);
    EXPECT_EQ(run.module->Count(kWhile), 1);
    for (const Computation* computation : run.module->computations()) {
      for (const Instruction* instruction : computation->instructions())
        EXPECT_LE(instruction->shape().element_count(), 1 << 22);
    }
  }
}

// --- Custom calls and composites.

TEST(Legalize, SpellsOutTheCustomCallsForTopK) {
  constexpr std::string_view kModule = R"(
    gt { a = f32[] parameter(0) b = f32[] parameter(1) i = s32[] parameter(2) j = s32[] parameter(3)
         ROOT c = pred[] compare(a, b), direction=GT ORDER }
    ENTRY main {
      x = f32[3,9] parameter(0)
      n = s32[3,9] iota(), iota_dimension=1
      a = f32[] constant(-inf) b = s32[] constant(-1)
      ROOT y = (f32[3,2], s32[3,2]) CALL
    })";
  const auto with = [&](std::string_view call, std::string_view order = "") {
    return absl::StrReplaceAll(kModule, {{"CALL", call}, {"ORDER", order}});
  };
  constexpr std::string_view kCalls[] = {
      R"(custom-call(x), custom_call_target="TopK", called_computations={gt})",
      R"(custom-call(x, n, a, b), custom_call_target="ApproxTopK", called_computations={gt},
         backend_config="{reduction_dim = 1 : i64, top_k = 2 : i64}")",
      R"(custom-call(x, n, a, b), custom_call_target="PartialReduce", called_computations={gt},
         backend_config={"reduction_dim": 1})"};
  for (const std::string_view call : kCalls) {
    for (const std::string_view order : {"", ", type=TOTALORDER"}) {
      for (const std::string_view without : {"", "topk", "sort,topk"})
        ExpectLegalizedEquals(with(call, order), Without(without),
                              with("topk(x), k=2"));
    }
  }
  EXPECT_ERROR(
      StatusOf("legalize", with(R"(custom-call(x), custom_call_target="TopK")"),
               Without("custom-call")),
      R"(the target has no custom call "TopK")");
  Target own = Without("custom-call");
  own.custom_calls().Add("TopK", {});
  EXPECT_FALSE(Legalized(with(kCalls[0]), own).changed);
}

constexpr std::string_view kComposite = R"(
  f { p = f32[4] parameter(0) ROOT l = f32[4] logistic(p) }
  ENTRY main {
    x = f32[4] parameter(0)
    ROOT y = f32[4] call(x), to_apply=f, is_composite=true,
      frontend_attributes={composite.name="chip.gate",composite.attributes={},composite.version="1"}
  })";

TEST(Legalize, InlinesAComposite) {
  const PassRun run = Legalized(kComposite, Without("logistic"));
  EXPECT_EQ(run.module->Count(kCall) + run.module->Count(kLogistic), 0);
}

TEST(Legalize, KeepsACompositeWholeAndSoDoesDefault) {
  Target target = Without("logistic,call");
  target.KeepComposite("chip.gate");
  EXPECT_FALSE(
      RunPasses("default,legalize", kComposite, {.target = &target}).changed);
}

TEST(Target, ChecksItsCustomCalls) {
  Target target;
  target.custom_calls().Add("chip.relu", {.check = [](const Instruction* call) {
                              return call->num_operands() == 1
                                         ? absl::OkStatus()
                                         : InvalidArgument("takes one operand");
                            }});
  constexpr std::string_view kError =
      R"(the custom call "chip.relu" of y in main: takes one operand)";
  EXPECT_ERROR(StatusOf("none", R"(ENTRY main {
      ROOT y = f32[] custom-call(), custom_call_target="chip.relu" })",
                        target),
               kError);

  target.Remove(kLogistic);
  target.AddExpansion(
      {"wrong", {kLogistic}, [](Instruction* root, Rewriter& rewriter) {
         return rewriter.Replace(rewriter.Emit(
             {kCustomCall,
              root->shape(),
              {},
              Properties::Of(rewriter.context(), field::kCustomCallTarget,
                             "chip.relu")}));
       }});
  EXPECT_ERROR(StatusOf("legalize", kOneLogistic, target), "takes one operand");
}

// --- A backend's expansions.

Rule UnaryTo(std::string_view name, Opcode from, Opcode to) {
  return {name, {from}, [to](Instruction* root, Rewriter& rewriter) {
            return rewriter.Replace(rewriter.Unary(to, root->operand(0)));
          }};
}

TEST(Legalize, TriesTheTargetsOwnExpansionsFirst) {
  Target target = Without("logistic");
  target.AddExpansion(UnaryTo("own", kLogistic, kTanh));
  EXPECT_EQ(RunPasses("legalize", kOneLogistic,
                      {.compare_values = false, .target = &target})
                .expression(),
            "tanh(x)");
}

TEST(Legalize, LeavesACircleByTheNextExpansion) {
  Target target = Without("logistic,sine");
  target.AddExpansion(UnaryTo("again", kLogistic, kLogistic));
  EXPECT_EQ(Legalized(kOneLogistic, target).module->Count(kExp), 1);

  target.AddExpansion(UnaryTo("sine-again", kSin, kSin));
  EXPECT_ERROR(
      StatusOf("legalize",
               "ENTRY main { x = f32[] parameter(0) ROOT y = f32[] sine(x) }",
               target),
      "the target has no sine, and its expansions lead back to it");
}

TEST(Legalize, StopsAnExpansionThatGrowsWithoutEnd) {
  Target target = Without("logistic");
  target.AddExpansion(
      {"grow", {kLogistic}, [](Instruction* root, Rewriter& rewriter) {
         Instruction* longer =
             rewriter.Pad(root->operand(0),
                          rewriter.Constant(Literal::Scalar(0.F)), {{0, 1}});
         Instruction* sum =
             rewriter.Binary(kAdd, rewriter.Unary(kLogistic, longer),
                             rewriter.Unary(kLogistic, longer));
         return rewriter.Replace(
             rewriter.SliceInDim(sum, 0, {0, root->shape().dim(0)}));
       }});
  EXPECT_ERROR(StatusOf("legalize", kOneLogistic, target),
               "these expansions do not come to an end: grow");
}

absl::Status CheckGate(const Instruction* call) {
  return call->num_operands() == 1 ? absl::OkStatus()
                                   : InvalidArgument("takes one operand");
}

absl::StatusOr<Literal> Gate(const Instruction* call,
                             absl::Span<const Literal> operands) {
  return EvaluateOperation({kLogistic, call->shape()}, operands);
}

bool LogisticToGate(Instruction* root, Rewriter& rewriter) {
  return rewriter.Replace(
      rewriter.Emit({kCustomCall, root->shape(), root->operands(),
                     Properties::Of(rewriter.context(),
                                    field::kCustomCallTarget, "chip.gate")}));
}

TEST(Legalize, TheManualsChip) {
  Target chip;
  chip.Remove(Opcode::kLogistic);
  chip.Restrict(Opcode::kDot, "dots of rank 2 only",
                [](const Instruction* dot) {
                  return dot->operand(0)->shape().rank() == 2 &&
                         dot->operand(1)->shape().rank() == 2;
                });
  chip.custom_calls().Add("chip.gate", {.check = CheckGate, .evaluate = Gate});
  chip.AddExpansion({"logistic-to-gate", {Opcode::kLogistic}, LogisticToGate});

  EXPECT_EQ(Legalized(R"(
      x = f32[2,3,4] parameter(0) w = f32[4,5] parameter(1)
      d = f32[2,3,5] dot(x, w), lhs_contracting_dims={2}, rhs_contracting_dims={0}
      ROOT y = f32[2,3,5] logistic(d))",
                      chip)
                .expression(),
            "custom-call(reshape(dot(reshape(x), w)))");
}

// --- Types.

TEST(Legalize, WidensAnOperationThatTheTargetHasForOtherTypes) {
  Target target;
  target.Remove(kTanh, ElementType::kF16);
  EXPECT_EQ(Legalized("x = f16[4] parameter(0) ROOT y = f16[4] tanh(x)", target)
                .expression(),
            "convert(tanh(convert(x)))");
}

TEST(Legalize, ExpandsWhatHasNoFormInOtherTypes) {
  const PassRun run = Legalized(R"(
      x = c64[3,6] parameter(0)
      f = c64[3,6] fft(x), fft_type=FFT, fft_length={6}
      ROOT y = c64[3,6] multiply(f, x))",
                                Without("c64"));
  EXPECT_EQ(run.module->Count(kFft), 0);
  EXPECT_EQ(run.module->Count(kComplex), 1);
}

TEST(Legalize, TheStateOfRngIsAnEdge) {
  EXPECT_OK(StatusOf("legalize", R"(ENTRY main {
      a = f32[] constant(0) b = f32[] constant(1)
      ROOT r = f32[4] rng(a, b), distribution=rng_uniform })",
                     Without("rng,rng-bit-generator,s64,u64")));
}

TEST(Legalize, GathersWhatAnAllReduceCannotCombineInPairs) {
  constexpr std::string_view kModule = R"(
    HloModule m, replica_count=COUNT
    f { a = TYPE[] parameter(0) b = TYPE[] parameter(1) ROOT c = TYPE[] OP(a, b) }
    ENTRY main {
      x = TYPE[5] parameter(0) y = TYPE[] parameter(1)
      ROOT r = (TYPE[5], TYPE[]) all-reduce(x, y), replica_groups=GROUPS, to_apply=f,
        frontend_attributes={k="v"}
    })";
  const struct {
    std::string_view type, op, count, groups;
  } cases[] = {{"s64", "maximum", "4", "{{0,3},{2,1}}"},
               {"u64", "minimum", "12", "{}"},
               {"s64", "multiply", "3", "{}"},
               {"c64", "multiply", "4", "[2,2]<=[4]"}};
  for (const auto& [type, op, count, groups] : cases) {
    const PassRun run = Legalized(
        absl::StrReplaceAll(
            kModule,
            {{"TYPE", type}, {"OP", op}, {"COUNT", count}, {"GROUPS", groups}}),
        Without(type));
    EXPECT_EQ(run.module->Count(kAllReduce), 0);
    EXPECT_EQ(run.AttributesOf(kAllGather), R"({k="v"})");
  }
}

// --- Accuracy.

std::string TanhWith(std::string_view accuracy) {
  return absl::StrCat(
      "ENTRY main { x = f32[4] parameter(0) ROOT y = f32[4] tanh(x), "
      "result_accuracy=",
      accuracy, " }");
}

TEST(Legalize, AnExactingFunctionIsComputedInDoublePrecision) {
  const auto is_widened = [](std::string_view accuracy) {
    return absl::StrContains(
        Legalized(TanhWith(accuracy), Without("tanh")).text(), "f64");
  };
  EXPECT_TRUE(is_widened("{tolerance={ulps=2}}"));
  EXPECT_TRUE(is_widened("{mode=highest}"));
  EXPECT_FALSE(is_widened("{tolerance={ulps=64}}"));
  EXPECT_FALSE(is_widened("{tolerance={rtol=0.001}}"));
}

TEST(Legalize, AToleranceThatCannotBeMetIsReported) {
  const Target target = Without("tanh,f64");
  EXPECT_ERROR(StatusOf("legalize", TanhWith("{tolerance={ulps=2}}"), target),
               "no expansion is sure to meet its result_accuracy");
  EXPECT_OK(StatusOf("legalize", TanhWith("{mode=highest}"), target));
}

// --- The report.

TEST(Legalize, TypesThatCannotChangeAreInTheReportToo) {
  std::string warning;
  EXPECT_OK(StatusOf("legalize{partial}", R"(ENTRY main {
      x = s64[4,5] parameter(0)
      b = s64[20] bitcast(x)
      y = s64[20] add(b, b)
      z = f32[20] convert(y)
      ROOT s = f32[20] sine(z) })",
                     Without("s64,sine"),
                     {.warn = [&](std::string_view text) { warning = text; }}));
  EXPECT_TRUE(absl::StrContains(
      warning, "no s64, and split-int64 cannot change the module's types"))
      << warning;
  EXPECT_TRUE(absl::StrContains(warning, "no sine, and no expansion applies"));
}

constexpr std::string_view kStubborn = R"(ENTRY main {
  x = f32[4] parameter(0)
  d = f32[?] parameter(1)
  a = f32[4] sine(x), metadata={op_name="f/sin" source_file="f.py" source_line=3}, frontend_attributes={stage="1"}
  b = f32[4] sine(a)
  c = f32[4] logistic(b), frontend_attributes={probe="1"}
  e = f32[?] logistic(d)
  ROOT t = (f32[4], f32[?]) tuple(c, e)
})";

TEST(Legalize, ReportsAllThatStaysIllegal) {
  const absl::Status status =
      StatusOf("legalize", kStubborn, Without("logistic,sine"));
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_EQ(status.message(), R"(pass legalize: 4 instructions stay illegal
  the target has no logistic, and a hint pins c:
    c = f32[4] logistic in main, with {probe="1"}
  the target has no logistic, and it has dynamic sizes:
    e = f32[?] logistic in main
  the target has no sine, and no expansion applies:
    a = f32[4] sine in main, from f/sin, at f.py:3, with {stage="1"}
    b = f32[4] sine in main)");
}

TEST(Legalize, OnlyWarnsIfAskedTo) {
  std::string warning;
  EXPECT_OK(StatusOf("legalize{partial}", kStubborn, Without("sine"),
                     {.warn = [&](std::string_view text) { warning = text; }}));
  EXPECT_TRUE(warning.starts_with("2 instructions stay illegal"));
}

TEST(Legalize, PadsDynamicShapesAndKeepsTheSignature) {
  const PassRun run = Legalized(R"(
    x = f32[<=4] parameter(0)
    ROOT y = f32[<=4] logistic(x), frontend_attributes={k="v"})",
                                Without("logistic,custom-call"));
  EXPECT_EQ(run.module->Count(kLogistic), 0);
  EXPECT_EQ(run.module->entry()->parameter(0)->shape().ToString(), "f32[<=4]");
  EXPECT_EQ(run.module->entry()->root()->shape().ToString(), "f32[<=4]");
}

// --- Other passes.

TEST(Target, NoPassMakesSomethingIllegalOfWhatIsLegal) {
  constexpr std::string_view kDivision = R"(
    x = f32[] parameter(0) c = f32[] constant(4) ROOT y = f32[] divide(x, c))";
  const Target lacks_product = Without("multiply");
  EXPECT_FALSE(
      RunPasses("default", kDivision, {.target = &lacks_product}).changed);
  const Target lacks_both = Without("multiply,divide");
  EXPECT_EQ(
      RunPasses("default", kDivision, {.target = &lacks_both}).expression(),
      "multiply(x, 0.25)");
}

TEST(Target, ACallOfIllegalWorkIsStillInlined) {
  const Target target = Without("logistic");
  EXPECT_EQ(RunPasses("default", R"(
      f { p = f32[4] parameter(0) ROOT l = f32[4] logistic(p) }
      ENTRY main { x = f32[4] parameter(0) ROOT y = f32[4] call(x), to_apply=f })",
                      {.target = &target})
                .expression(),
            "logistic(x)");
}

}  // namespace
}  // namespace hlopipe
