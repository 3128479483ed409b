// Runs the tables of testing/cases.h.

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/testing/cases.h"
#include "passes/algebraic/testing/term.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe::algebraic {
namespace {

using ::testing::Contains;
using ::testing::Not;

constexpr int kTermSize = 64;
constexpr Numerics kLevels[] = {Numerics::kStrict, Numerics::kDefault,
                                Numerics::kFast};

std::vector<RuleCase> AllCases() {
  std::vector<RuleCase> cases;
  for (const auto& [rule, type, term, expected] : ElementwiseCases()) {
    cases.push_back(
        {rule, TermsToHlo({std::string(term)}, type, kTermSize), expected});
  }
  for (RuleCase& row : ModuleCases()) cases.push_back(std::move(row));
  return cases;
}

absl::btree_map<std::string_view, std::string_view> PassOfEachRule() {
  absl::btree_map<std::string_view, std::string_view> passes;
  for (const auto& [pass, rules] :
       {std::pair("algsimp", SimplifierRules()),
        std::pair("reshape-mover", ReshapeMoverRules()),
        std::pair("transpose-folding", TransposeFoldingRules()),
        std::pair("zero_sized_hlo_elimination", ZeroSizedRules())}) {
    for (const Rule& rule : rules)
      EXPECT_TRUE(passes.emplace(rule.name, pass).second) << rule.name;
  }
  return passes;
}

TEST(RulesTest, EachFiresInSomeCase) {
  const std::vector<RuleCase> cases = AllCases();
  for (const auto& entry : PassOfEachRule()) {
    EXPECT_TRUE(absl::c_any_of(cases, [&](const RuleCase& row) {
      return row.rule == entry.first && row.expected != kDoesNotFire;
    })) << entry.first;
  }
}

TEST(RulesTest, DoWhatTheCasesSay) {
  const auto passes = PassOfEachRule();
  for (const auto& [rule, hlo, expected] : AllCases()) {
    SCOPED_TRACE(absl::StrCat(rule, "\n", hlo));
    ASSERT_TRUE(passes.contains(rule));
    const PassRun run =
        RunPasses(passes.at(rule), hlo, {.numerics = Numerics::kFast});
    if (expected == kDoesNotFire) {
      EXPECT_THAT(run.rules, Not(Contains(rule)));
    } else {
      EXPECT_THAT(run.rules, Contains(rule));
      EXPECT_EQ(run.expression(), expected);
    }
  }
}

// The fixture compares the values, and runs the passes a second time.
TEST(RulesTest, SettleInThePipelineAtEachLevel) {
  for (const RuleCase& row : AllCases()) {
    SCOPED_TRACE(absl::StrCat(row.rule, "\n", row.hlo));
    for (Numerics numerics : kLevels)
      RunPasses("default", row.hlo, {.numerics = numerics});
  }
}

TEST(RulesTest, KeepValuesInEveryType) {
  for (const TermCase& row : ElementwiseCases()) {
    for (std::string_view type :
         {"pred", "s2", "s4", "u4", "u16", "s64", "u64", "f4e2m1fn", "f8e4m3fn",
          "f8e5m2", "f8e5m2fnuz", "f8e8m0fnu", "bf16", "f16", "f64", "c64"}) {
      const std::string hlo =
          TermsToHlo({std::string(row.term)}, type, kTermSize);
      const auto module = ParseModule(hlo);
      if (!module.ok() || !VerifyModule(**module).ok()) continue;
      SCOPED_TRACE(absl::StrCat(row.term, " in ", type));
      for (Numerics numerics : kLevels)
        RunPasses("algsimp", hlo, {.numerics = numerics});
    }
  }
}

// The module with `k` on all the work of its entry, each with its own value.
std::string WithTags(std::string_view hlo) {
  const std::unique_ptr<Module> module = ParseModule(hlo).value();
  for (Instruction* instruction : module->entry()->instructions()) {
    if (instruction->is(Opcode::kParameter) ||
        (ConstantOf(instruction) != nullptr && !instruction->is_root()))
      continue;
    Annotations annotations = instruction->annotations();
    annotations.attributes =
        AttributeSet().With(module->context(), "k", instruction->name());
    module->SetAnnotations(instruction, annotations);
  }
  return PrintModule(*module);
}

// Work that a rule looked through but did not declare would be reported dead.
TEST(RulesTest, DeclareAllThatTheyAbsorb) {
  const auto passes = PassOfEachRule();
  for (const auto& [rule, hlo, expected] : AllCases()) {
    // A range only reads the instructions that it is taken from.
    if (expected == kDoesNotFire || rule == "compare-ranges") continue;
    SCOPED_TRACE(absl::StrCat(rule, "\n", hlo));
    const PassRun run =
        RunPasses(passes.at(rule), WithTags(hlo),
                  {.policies = "k=union", .numerics = Numerics::kFast});
    EXPECT_THAT(run.rules, Contains(rule));
    EXPECT_THAT(run.events(), Not(testing::HasSubstr("dead")));
  }
}

TEST(RulesTest, LeavePinnedWorkAlone) {
  const auto passes = PassOfEachRule();
  for (const auto& [rule, hlo, expected] : AllCases()) {
    SCOPED_TRACE(absl::StrCat(rule, "\n", hlo));
    EXPECT_FALSE(RunPasses(passes.at(rule), WithTags(hlo),
                           {.policies = "k=pin", .numerics = Numerics::kFast})
                     .changed);
  }
}

}  // namespace
}  // namespace hlopipe::algebraic
