// Measures how far each rule changes floats at each level of docs/numerics.md.
// A rule runs alone on its cases of testing/cases.h, in several types and with
// awkward constants, so a new rule is covered by the case that it must have.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/arguments.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/clone.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/testing/cases.h"
#include "passes/algebraic/testing/term.h"
#include "passes/core/match.h"
#include "passes/core/pipeline.h"
#include "passes/core/rules.h"
#include "passes/rules/definition.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/same_values.h"

namespace hlopipe::algebraic {
namespace {

using enum ElementType;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSubsetOf;

// For a term's first number. The others take the first kFewConstants.
constexpr std::string_view kConstants[] = {
    "0",     "-0.0",  "1",    "-1",    "3",
    "0.1",   "inf",   "nan",  "-inf",  "2",
    "-0.25", "41",    "6e-8", "32768", "255",
    "65504", "1e-40", "1e-8", "3e38",  "1.7014118346046923e38"};
constexpr size_t kFewConstants = 8;

// The arguments start with this many of a few special values, so that those
// meet each other.
constexpr int64_t kSpecialCount = 1024;

// How many values each parameter takes.
int64_t ValueCount(ElementType type) {
  if (BitWidth(type) == 16) return kSpecialCount + 65536;
  return kSpecialCount + (type == kF32 ? 16384 : 1024);
}

// Special values, then all those of a type of up to 16 bits, or random ones.
// `summable` ones instead have the same sum in any order.
Literal Values(ElementType type, uint64_t seed, bool summable) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  const double specials[] = {0, -0.0, 1, -1, kInf, -kInf, 3, std::nan("")};
  std::mt19937_64 random(seed);
  Literal values = Literal::Uninitialized(type, {ValueCount(type)});
  const uint64_t odd = random() | 1;
  for (int64_t i = 0; i < values.element_count(); ++i) {
    if (i < kSpecialCount) {
      // Zeros alone at first: a long sum is -0 only if each term is.
      values.SetDouble(i, specials[i < 32 ? 1 : random() % (i < 256 ? 2 : 8)]);
    } else if (summable) {
      values.SetDouble(i, static_cast<int>(random() % 9) - 4);
    } else if (BitWidth(type) > 16 && i / 256 % 2 == 0) {
      values.SetDouble(i, std::ldexp(random() >> 11, -50) - 4);
    } else {
      // An odd factor permutes the low bits.
      const uint64_t bits = BitWidth(type) > 16 ? random() : i * odd;
      std::copy_n(reinterpret_cast<const char*>(&bits), ByteWidth(type),
                  values.mutable_data() + i * ByteWidth(type));
      // No level promises which NaN comes out, and power(x, 0) tells a
      // signalling one from a quiet one.
      if (std::isnan(values.GetDouble(i))) values.SetDouble(i, std::nan(""));
    }
  }
  return values;
}

// The values of a parameter from `start` on, as many as the shape holds.
Literal Argument(Shape shape, int64_t parameter, int64_t start, bool summable) {
  if (!IsFloat(shape.type())) {
    return GenerateArray(shape, [&](Literal& parts, int64_t i) {
      parts.SetInt(i, ((start + i) >> parameter % 2) % 3);
    });
  }
  static absl::NoDestructor<absl::btree_map<DimVector, std::string>> cache;
  std::string& twice =
      (*cache)[{static_cast<int>(shape.type()), parameter, summable}];
  if (twice.empty()) {
    const Literal values = Values(shape.type(), parameter, summable);
    twice = absl::StrCat(values.bytes(), values.bytes());
  }
  const int64_t width = ByteWidth(shape.type());
  return Literal::FromBytes(
      shape.type(), shape.dims(),
      std::string_view(twice).substr(start % ValueCount(shape.type()) * width,
                                     shape.element_count() * width));
}

struct Difference {
  Tolerance size = Tolerance::kNone;  // kRounding stands for anything larger.
  std::string example;
};

// Goes through at least `count` values of the first parameter.
Difference Compare(const Module& before, const Module& after, int64_t count,
                   bool summable) {
  Difference difference;
  const Instructions parameters = before.entry()->parameters();
  const int64_t step =
      parameters.empty() || parameters[0]->shape().is_empty_array()
          ? count
          : parameters[0]->shape().element_count();
  for (int64_t start = 0; start < count; start += step) {
    std::vector<Literal> arguments;
    for (const Instruction* parameter : parameters)
      arguments.push_back(
          Argument(parameter->shape(), arguments.size(), start, summable));
    const Literal want = EvaluateModule(before, arguments).value();
    const Literal got = EvaluateModule(after, arguments).value();
    const absl::Status same = CheckWithin(difference.size, want, got);
    if (same.ok()) continue;
    const absl::Status close = CheckWithin(Tolerance::kSignOfZero, want, got);
    difference = {close.ok() ? Tolerance::kSignOfZero : Tolerance::kRounding,
                  absl::StrCat((close.ok() ? same : close).message(), " in\n",
                               PrintModule(before), "which became\n",
                               PrintModule(after))};
    if (!close.ok()) break;
  }
  return difference;
}

// The largest differences that a rule has made.
struct Findings {
  absl::btree_map<Numerics, Difference> by_level;
  // Where only a zero's sign changed: with an rsqrt of the result as the root.
  Difference before_rsqrt;
  // By default, on values whose sum is the same in any order.
  Difference in_exact_sums;
  absl::btree_set<ElementType> fired_in;
};

class Trial {
 public:
  explicit Trial(const Rule& rule) {
    pipeline_.Add(MakeRulePass("pass", {rule}));
  }

  // Passes over a module that is not valid in this type.
  void Try(const std::string& hlo, ElementType type, int64_t count) {
    if (!tried_.insert(hlo).second) return;
    const auto module = ParseModule(hlo);
    if (!module.ok() || !VerifyModule(**module).ok()) return;
    const Module& before = **module;
    std::string last;
    Difference difference;
    for (Numerics level :
         {Numerics::kStrict, Numerics::kDefault, Numerics::kFast}) {
      const std::unique_ptr<Module> after = Rewritten(before, level);
      if (after == nullptr) continue;
      findings.fired_in.insert(type);
      if (const std::string text = PrintModule(*after); text != last) {
        last = text;
        // One example of rounding is enough.
        if (level == Numerics::kFast &&
            findings.by_level[level].size == Tolerance::kRounding)
          return;
        difference = Compare(before, *after, count, /*summable=*/false);
      }
      Keep(difference, findings.by_level[level]);
      if (difference.size == Tolerance::kSignOfZero)
        TryBeforeRsqrt(before, level);
      if (difference.size == Tolerance::kRounding &&
          level == Numerics::kDefault)
        Keep(Compare(before, *after, 4 * kSpecialCount, /*summable=*/true),
             findings.in_exact_sums);
    }
  }

  Findings findings;

 private:
  static void Keep(const Difference& difference, Difference& largest) {
    if (difference.size > largest.size) largest = difference;
  }

  // Null if the rule does not fire.
  std::unique_ptr<Module> Rewritten(const Module& module, Numerics level) {
    std::unique_ptr<Module> copy = CloneModule(module);
    if (!pipeline_.Run(*copy, {.numerics = level}).value()) return nullptr;
    return copy;
  }

  void TryBeforeRsqrt(const Module& module, Numerics level) {
    const std::unique_ptr<Module> before = CloneModule(module);
    Computation* entry = before->entry();
    before->SetRoot(
        entry,
        before->AddInstruction(
            entry, {Opcode::kRsqrt, entry->root()->shape(), {entry->root()}}));
    if (const std::unique_ptr<Module> after = Rewritten(*before, level))
      Keep(Compare(*before, *after, kSpecialCount, /*summable=*/false),
           findings.before_rsqrt);
  }

  Pipeline pipeline_;
  absl::btree_set<std::string> tried_;
};

// The term with each choice of constants in place of its numbers.
std::vector<std::string> WithAwkwardConstants(std::string_view term) {
  std::vector<std::string> terms = {""};
  while (!term.empty()) {
    const std::string_view word =
        term.substr(0, std::max<size_t>(1, term.find_first_of("(, )")));
    term.remove_prefix(word.size());
    absl::Span<const std::string_view> choices(&word, 1);
    if (absl::ascii_isdigit(word[0]) || word[0] == '-' || word == "inf" ||
        word == "nan")
      choices = absl::MakeSpan(kConstants)
                    .subspan(0, terms.size() == 1 ? std::size(kConstants)
                                                  : kFewConstants);
    std::vector<std::string> longer;
    for (const std::string& start : terms) {
      for (std::string_view choice : choices)
        longer.push_back(absl::StrCat(start, choice));
    }
    terms = std::move(longer);
  }
  return terms;
}

// Whether a module only moves its floats, so that a few show as much as all.
bool OnlyMoves(std::string_view hlo) {
  return absl::c_none_of(
      std::vector{"to_apply", " dot(", " convolution(", " add(", " subtract(",
                  " divide(", " compare(", " clamp(", " reduce-precision("},
      [&](const char* word) { return absl::StrContains(hlo, word); });
}

Findings Measure(const Rule& rule, std::string_view cases_of) {
  static const absl::NoDestructor<std::vector<RuleCase>> kModules(
      ModuleCases());
  Trial trial(rule);
  for (ElementType type :
       {kF32, kF16, kBF16, kF64, kF8E4M3FN, kF8E5M2FNUZ, kF8E8M0FNU}) {
    const int64_t count = ValueCount(type);
    for (const TermCase& row : ElementwiseCases()) {
      if (row.rule != cases_of) continue;
      for (const std::string& term : WithAwkwardConstants(row.term))
        trial.Try(TermsToHlo({term}, Name(type), count), type, count);
    }
    for (const RuleCase& row : *kModules) {
      if (row.rule != cases_of) continue;
      const std::string hlo = absl::StrReplaceAll(
          row.hlo, {{"f32[", absl::StrCat(Name(type), "[")}});
      const std::string negative = absl::StrReplaceAll(
          hlo, {{"] constant(0)", "] constant(-0.0)"},
                {"constant({0, 0})", "constant({-0.0, -0.0})"}});
      trial.Try(hlo, type, OnlyMoves(hlo) ? kSpecialCount : count);
      trial.Try(negative, type, kSpecialCount);
    }
  }
  return trial.findings;
}

std::vector<Rule> AllRules() {
  std::vector<Rule> rules;
  for (const auto family : {SimplifierRules, ReshapeMoverRules,
                            TransposeFoldingRules, ZeroSizedRules}) {
    for (const Rule& rule : family()) rules.push_back(rule);
  }
  return rules;
}

const absl::btree_map<std::string_view, Findings>& AllFindings() {
  static const absl::NoDestructor kAll([] {
    absl::btree_map<std::string_view, Findings> all;
    for (const Rule& rule : AllRules())
      all[rule.name] = Measure(rule, rule.name);
    return all;
  }());
  return *kAll;
}

Difference At(Numerics level, const Findings& findings) {
  const auto found = findings.by_level.find(level);
  return found == findings.by_level.end() ? Difference() : found->second;
}

// What a rule did at the level `run_at` that `level` forbids; empty if nothing.
std::string Violation(std::string_view rule, const Findings& findings,
                      Numerics level, Numerics run_at) {
  const Difference difference = At(run_at, findings);
  if (level == Numerics::kStrict) return difference.example;
  if (findings.before_rsqrt.size != Tolerance::kNone)
    return findings.before_rsqrt.example;
  // This one alone changes the order of a sum in the evaluator.
  const Difference& rest =
      rule == "reduce-of-transpose" ? findings.in_exact_sums : difference;
  return level == Numerics::kDefault && rest.size == Tolerance::kRounding
             ? rest.example
             : "";
}

// The rules that break `level` once they may do what `run_at` lets them.
std::vector<std::string_view> RulesThatBreak(Numerics level, Numerics run_at) {
  std::vector<std::string_view> rules;
  for (const auto& [rule, findings] : AllFindings()) {
    if (!Violation(rule, findings, level, run_at).empty())
      rules.push_back(rule);
  }
  return rules;
}

TEST(NumericsTest, NoRuleChangesMoreThanItsLevelAllows) {
  for (const auto& [rule, findings] : AllFindings()) {
    for (Numerics level :
         {Numerics::kStrict, Numerics::kDefault, Numerics::kFast}) {
      EXPECT_THAT(Violation(rule, findings, level, level), IsEmpty())
          << rule << " at " << Name(level);
    }
  }
}

TEST(NumericsTest, EachFloatRuleWasTriedOnAll16BitValues) {
  absl::btree_set<std::string_view> float_rules;
  for (const TermCase& row : ElementwiseCases()) {
    if (row.type == "f32" && row.expected != kDoesNotFire)
      float_rules.insert(row.rule);
  }
  for (const RuleCase& row : ModuleCases()) {
    if (absl::StrContains(row.hlo, "f32[") && row.expected != kDoesNotFire)
      float_rules.insert(row.rule);
  }
  for (std::string_view rule : float_rules) {
    const auto& types = AllFindings().at(rule).fired_in;
    EXPECT_TRUE(types.contains(kF32)) << rule;
    // The cases of these two are valid only with 32 bits.
    if (rule == "part-of-complex" || rule == "bitcast-of-bitcast") continue;
    EXPECT_TRUE(types.contains(kF16) && types.contains(kBF16)) << rule;
  }
}

TEST(NumericsTest, NoticesRulesOnTooStrictALevel) {
  EXPECT_THAT(RulesThatBreak(Numerics::kStrict, Numerics::kDefault),
              ElementsAre("add-zero", "dot-to-multiply", "negate-difference",
                          "reduce-of-transpose", "reduce-to-reshape",
                          "scatter-identity", "sum-of-negation", "sum-of-pads",
                          "unit-window", "zero-minus"));
  EXPECT_THAT(
      RulesThatBreak(Numerics::kDefault, Numerics::kFast),
      ElementsAre("add-constants", "divide-by-constant", "divide-by-root",
                  "multiply-constants", "reduce-of-reduce", "small-power"));
}

TEST(NumericsTest, EachRuleDeclaresWhatItChanges) {
  const auto declaring = [](int changes) {
    std::vector<std::string_view> names;
    for (const Rule& rule : AllRules()) {
      if (rule.traits & changes) names.push_back(rule.name);
    }
    return names;
  };
  EXPECT_THAT(RulesThatBreak(Numerics::kStrict, Numerics::kDefault),
              IsSubsetOf(declaring(kOrderOfTerms | kSignOfZero)));
  EXPECT_THAT(RulesThatBreak(Numerics::kDefault, Numerics::kFast),
              IsSubsetOf(declaring(kRoundingIfFast)));
}

TEST(NumericsTest, NoticesARuleThatDoesNotAskAboutZeros) {
  const Rule careless = {
      "careless", {Opcode::kAdd}, [](Instruction* root, Rewriter& rewriter) {
        return IsSplatOf(root->operand(1), 0) &&
               rewriter.Replace(root->operand(0));
      }};
  const Findings findings = Measure(careless, "add-zero");
  for (Numerics level : {Numerics::kStrict, Numerics::kDefault})
    EXPECT_NE(Violation(careless.name, findings, level, level), "");
}

TEST(NumericsTest, FastMathIsNeededOnAllThatRounds) {
  const auto merges = [](std::string_view inner, std::string_view outer) {
    const std::string hlo = absl::StrCat(
        R"(x = f32[] parameter(0)
           c = f32[] constant(3)
           a = f32[] add(x, c), frontend_attributes={fast_math=")",
        inner, R"("}
           b = f32[] add(a, c), frontend_attributes={fast_math=")",
        outer, R"("})");
    return RunPasses(
               "algsimp", hlo,
               {.policies = "fast_math=root", .numerics = Numerics::kStrict})
        .changed;
  };
  EXPECT_TRUE(merges("true", "true"));
  EXPECT_FALSE(merges("false", "true"));
  EXPECT_FALSE(merges("true", "false"));
}

}  // namespace
}  // namespace hlopipe::algebraic
