// How a built-in rule is written: all that there is to know about it is one
// constant, under a comment that gives its identity.
//
//     // (x + y) - y => x
//     constexpr RuleDefinition kSubtractAddend = {
//         .name = "subtract-addend",
//         .roots = {kSubtract},
//         .types = IsInteger,
//         .rewrite = [](Instruction* root, Rewriter& rewriter) {
//           Var x, y;
//           const auto matched =
//               Match(root, Op(kSubtract, Op(kAdd, x, y), y));
//           return matched && rewriter.Replace(x, matched.absorbed());
//         }};
//
//     MakeRulePass("mine", MakeRules<kAddZero, kSubtractAddend>());
//
// The list gives only the order in which the rules are tried. A definition that
// is in no list is an unused variable, and so does not compile.

#ifndef HLOPIPE_PASSES_RULES_DEFINITION_H_
#define HLOPIPE_PASSES_RULES_DEFINITION_H_

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/core/rewriter.h"  // IWYU pragma: export
#include "passes/core/rules.h"     // IWYU pragma: export

namespace hlopipe {

// What a rule may change about floats, which decides the level of
// docs/numerics.md that it needs. These become bits of Rule::traits.
enum FloatChange {
  // From the level `default` on. The driver sees to that.
  kOrderOfTerms = Rule::kInexact,
  // Likewise, for a rule whose pass runs only when it is asked for by name.
  kRoundingUnlessStrict = Rule::kInexact,
  // From `default` on. The rule asks Analyses::MayChangeSignOfZero.
  kSignOfZero = Rule::kAsksAboutZeros,
  // Only at `fast`. The rule asks MayRound, since the answer depends on what it
  // matched. The driver has no use for this bit; the test of numerics reads it.
  kRoundingIfFast = 1 << 16,
};

template <typename Rewrite>
struct RuleDefinition {
  std::string_view name;
  // The opcodes that the rule is tried on, as a list or else as a predicate.
  // With neither it is tried on all.
  std::initializer_list<Opcode> roots = {};
  bool (*roots_where)(Opcode) = nullptr;
  // The element types of the root for which the identity holds; by default all.
  bool (*types)(ElementType) = nullptr;
  // It cannot apply unless some operand has one of these opcodes, if any are
  // given. Saying so spares most calls of a rule whose roots are common.
  std::initializer_list<Opcode> needs_operand = {};
  // Likewise, unless this holds of the module.
  bool (*needs_in_module)(const Module&) = nullptr;
  // FloatChanges. By default the rule keeps every bit, and runs at every level.
  int may_change = 0;
  // Rule::kAnyShape and Rule::kInlines.
  int traits = 0;
  // The pattern, the guard and the replacement, as in Rule::apply. A third
  // parameter may take the `Analyses&`, or an option that MakeRule was given.
  Rewrite rewrite;
};

// The definition is a template argument so that its test of the type and its
// rewrite compile to one function.
template <const auto& kDefinition, typename... Options>
Rule MakeRule(Options... options) {
  Rule rule = {.name = kDefinition.name,
               .opcodes = kDefinition.roots,
               .traits = kDefinition.may_change | kDefinition.traits,
               .types = kDefinition.types,
               .needs_operand = kDefinition.needs_operand,
               .needs_in_module = kDefinition.needs_in_module};
  if constexpr (kDefinition.roots_where != nullptr)
    rule.opcodes = OpcodesWhere(kDefinition.roots_where);
  static constexpr auto kHoldsFor = [](const Instruction* root) {
    return kDefinition.types == nullptr || kDefinition.types(root->type());
  };
  if constexpr (std::is_invocable_v<decltype(kDefinition.rewrite), Instruction*,
                                    Rewriter&, Analyses&>) {
    rule.apply_with_analyses = [](Instruction* root, Rewriter& rewriter,
                                  Analyses& analyses) {
      return kHoldsFor(root) && kDefinition.rewrite(root, rewriter, analyses);
    };
  } else {
    static_assert((kDefinition.may_change & kSignOfZero) == 0,
                  "a rule that may change a zero must take the Analyses");
    rule.apply = [options...](Instruction* root, Rewriter& rewriter) {
      return kHoldsFor(root) && kDefinition.rewrite(root, rewriter, options...);
    };
  }
  return rule;
}

template <const auto&... kDefinitions>
std::vector<Rule> MakeRules() {
  return {MakeRule<kDefinitions>()...};
}

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_RULES_DEFINITION_H_
