#include "passes/core/conversion.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/builtin.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"
#include "passes/core/rewriter.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/random_markers.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::HasSubstr;

class Copying : public Conversion {
 public:
  Shape ParameterShape(const Instruction* old) override { return old->shape(); }
  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& rewriter) override {
    return rewriter.CopyAs(old, spec);
  }
};

// Computes in s32 what was s16, behind the same signature.
class Widening : public Conversion {
 public:
  Shape ParameterShape(const Instruction* old) override {
    return InEntry(old) ? old->shape() : Wide(old->shape());
  }
  Instruction* Enter(const Instruction* old, Instruction* parameter,
                     Rewriter& rewriter) override {
    return InEntry(old) ? rewriter.Convert(parameter, Wide(old->shape()).type())
                        : parameter;
  }
  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& rewriter) override {
    spec.shape = Wide(spec.shape);
    if (old->is(kConvert))
      return rewriter.Convert(spec.operands[0], spec.shape.type());
    if (old->is(kConstant))
      return rewriter.Convert(rewriter.Copy(old, {}), spec.shape.type());
    return rewriter.CopyAs(old, spec);
  }
  Instruction* Leave(const Instruction* old, Instruction* value,
                     Rewriter& rewriter) override {
    return InEntry(old) ? rewriter.Convert(value, old->type()) : value;
  }

 private:
  static bool InEntry(const Instruction* old) {
    return old->parent() == old->parent()->module().entry();
  }
  static Shape Wide(Shape shape) {
    return shape.type() == ElementType::kS16
               ? shape.WithElementType(ElementType::kS32)
               : shape;
  }
};

// Gives each of two devices half of every vector.
class Halving : public Conversion {
 public:
  explicit Halving(bool consumes) : consumes_(consumes) {}

  Shape ParameterShape(const Instruction* old) override {
    return old->shape().WithDims({old->shape().dim(0) / 2});
  }
  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& rewriter) override {
    spec.shape = {};
    return old->is(kSin) ? nullptr : rewriter.Emit(spec);
  }
  bool consumes_shardings() const override { return consumes_; }

 private:
  bool consumes_;
};

class Converts : public Pass {
 public:
  Converts(Conversion& conversion, std::string& refusal)
      : conversion_(conversion), refusal_(refusal) {}

  std::string_view name() const override { return "convert"; }
  absl::Status Run(Rewriter& rewriter) const override {
    rewriter.ConvertModule(conversion_);
    refusal_ = rewriter.refusal() ? rewriter.refusal()->ToString() : "";
    return absl::OkStatus();
  }

 private:
  Conversion& conversion_;
  std::string& refusal_;
};

class Conversions : public testing::Test {
 protected:
  PassRegistry RegistryWith(Conversion& conversion) {
    PassRegistry registry = BuiltInPasses();
    registry.Add("convert", "", {}, [&](const PassOptionValues&) {
      return std::make_unique<Converts>(conversion, refusal_);
    });
    return registry;
  }

  PassRun Apply(Conversion&& conversion, std::string_view hlo,
                PassRunOptions options = {}) {
    const PassRegistry registry = RegistryWith(conversion);
    options.expect_fixed_point = false;
    options.registry = &registry;
    return RunPasses("convert", hlo, options);
  }

  std::string refusal_;
};

TEST_F(Conversions, EachPieceHasTheHintsOfTheInstructionThatNeededIt) {
  const PassRun run = Apply(Widening(), R"(
    HloModule m
    larger {
      a = s16[] parameter(0)
      b = s16[] parameter(1)
      ROOT c = s16[] maximum(a, b), frontend_attributes={k="inner"}
    }
    ENTRY e {
      x = s16[4] parameter(0)
      low = s16[] constant(-9), frontend_attributes={k="low"}
      ROOT r = s16[] reduce(x, low), dimensions={0}, to_apply=larger, frontend_attributes={k="r"}
    })");
  EXPECT_EQ(
      run.expression(),
      R"(convert{k="r"}(reduce{k="r"}(convert(x), convert{k="low"}(-9{k="low"}))))");
  EXPECT_EQ(run.AttributesOf(kMaximum), R"({k="inner"})");
  EXPECT_THAT(run.text(), HasSubstr("s32[] maximum"));
  EXPECT_EQ(run.module->computations().size(), 2);
  EXPECT_EQ(run.events(), "");
}

constexpr std::string_view kNarrows = R"(
    x = s16[4] parameter(0)
    wide = s32[4] convert(x), frontend_attributes={k="v"}
    ROOT r = s32[4] negate(wide))";

TEST_F(Conversions, AnInstructionThatLeavesNothingIsEliminated) {
  const PassRun run = Apply(Widening(), kNarrows);
  EXPECT_EQ(run.expression(), "negate(convert(x))");
  EXPECT_EQ(run.events(), "eliminated k=v");
}

TEST_F(Conversions, AParameterKeepsItsFields) {
  EXPECT_THAT(
      Apply(Copying(), "x = f32[4] parameter(0), parameter_replication={true}")
          .text(),
      HasSubstr("parameter_replication={true}"));
}

TEST_F(Conversions, APinnedInstructionMustBeCopied) {
  EXPECT_FALSE(Apply(Widening(), kNarrows, {.policies = "k=pin"}).changed);
  EXPECT_THAT(refusal_, HasSubstr("wide"));
  EXPECT_TRUE(Apply(Copying(), kNarrows, {.policies = "k=pin"}).changed);
}

constexpr std::string_view kSharded = R"(
    HloModule m, entry_computation_layout={(f32[8]{0})->f32[8]{0}}
    ENTRY e {
      x = f32[8] parameter(0), sharding={devices=[2]<=[2]}
      a = f32[8] abs(x)
      ROOT n = f32[8] negate(x), sharding={devices=[2]<=[2]}, control-predecessors={a}
    })";

TEST_F(Conversions, ShardingsAndOrderStayAndTheSignatureFollows) {
  const std::string text =
      Apply(Halving(false), kSharded, {.compare_values = false}).text();
  EXPECT_THAT(text, HasSubstr("(f32[4]{0})->f32[4]{0}"));
  EXPECT_THAT(text, HasSubstr("parameter(0), sharding={devices=[2]<=[2]}"));
  EXPECT_THAT(text, HasSubstr("x), sharding={devices=[2]<=[2]}"));
  EXPECT_THAT(text, HasSubstr("control-predecessors={"));
}

TEST_F(Conversions, MayConsumeShardings) {
  const PassRun run = Apply(Halving(true), kSharded, {.compare_values = false});
  EXPECT_TRUE(run.changed);
  const Computation* entry = run.module->entry();
  for (const Instruction* instruction : entry->instructions()) {
    EXPECT_EQ(!instruction->sharding().empty(),
              instruction->is(kParameter) || instruction->is_root());
  }
}

TEST_F(Conversions, RefusesToLoseAShardingOrALayout) {
  EXPECT_FALSE(Apply(Widening(), R"(
    x = s16[4] parameter(0)
    wide = s32[4] convert(x), sharding={replicated}
    ROOT r = s32[4] negate(wide))")
                   .changed);
  EXPECT_THAT(refusal_, HasSubstr("sharding"));
  EXPECT_FALSE(Apply(Copying(), R"(
    x = f32[4] parameter(0)
    ROOT r = f32[2,2] bitcast(x))")
                   .changed);
  EXPECT_THAT(refusal_, HasSubstr("layout"));
}

TEST_F(Conversions, RefusesToLetAResultOverwriteAParameterOfAnotherSize) {
  class WideResult : public Widening {
    Instruction* Leave(const Instruction*, Instruction* value,
                       Rewriter&) override {
      return value;
    }
  };
  constexpr std::string_view kDonates = R"(
    HloModule m, input_output_alias={ {}: (0, {}, may-alias) }
    ENTRY e {
      x = s16[4] parameter(0)
      ROOT r = s16[4] abs(x)
    })";
  EXPECT_TRUE(Apply(Widening(), kDonates).changed);
  EXPECT_FALSE(Apply(WideResult(), kDonates).changed);
}

TEST_F(Conversions, GivingUpOrAnErrorLeavesTheModuleAsItWas) {
  const auto run = [&](std::string_view root) {
    const auto module = ParseModule(std::string(R"(HloModule m
      ENTRY e {
        x = f32[8] parameter(0)
        a = f32[8] abs(x)
        ROOT r = )") + std::string(root) +
                                    "}")
                            .value();
    const std::string before = PrintModule(*module);
    Halving halving(false);
    const auto changed = RegistryWith(halving).Parse("convert")->Run(*module);
    EXPECT_EQ(PrintModule(*module), before);
    return changed.status();
  };
  EXPECT_OK(run("f32[8] sine(a)"));
  EXPECT_ERROR(run("f32[2] slice(a), slice={[6:8]}"),
               "ill-formed rewrite of r");
}

TEST_F(Conversions, CopyingKeepsAllOfRandomModules) {
  Copying copying;
  ASSERT_OK_AND_ASSIGN(const Pipeline convert,
                       RegistryWith(copying).Parse("convert"));
  int converted = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed);
    if (seed % 2 == 1) AddRandomMarkers(*module, seed);
    ASSERT_OK_AND_ASSIGN(
        const bool changed,
        RunChecked(convert, *module, {},
                   {.fixed_point = false, .needs_values = false}));
    converted += changed;
  }
  EXPECT_GT(converted, 250);
}

}  // namespace
}  // namespace hlopipe
