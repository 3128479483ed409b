// Passes that are a list of local rules, and the worklist that drives them.
//
//     // -(-x) => x
//     bool DoubleNegation(Instruction* root, Rewriter& rewriter) {
//       Instruction* inner = root->operand(0);
//       return inner->is(kNegate) &&
//              rewriter.Replace(inner->operand(0), {inner});
//     }
//
//     MakeRulePass("mine", {{"double-negation", {kNegate}, DoubleNegation}});
//
// Every instruction is visited once, callees and operands first. After that
// only the neighbours of a change are, in this run and in later ones. So a rule
// may look at its root's callees, at operands three levels down, at whether
// those have one use, and at which results of a caller are used; it will not
// hear of changes farther away. No rule may undo another: a pass that does not
// settle fails, naming the rules at fault.
//
// Rules never see a sealed computation (see CallGraph).

#ifndef HLOPIPE_PASSES_CORE_RULES_H_
#define HLOPIPE_PASSES_CORE_RULES_H_

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/core/pass.h"
#include "passes/core/rewriter.h"

namespace hlopipe {

class Analyses;

struct Rule {
  enum Trait {
    // On floats it is not bit-exact, so strict numerics keep it from roots that
    // take or give them. It does run by default: that suits a rule which only
    // reorders a sum, or whose pass is asked for by name. One that rounds
    // differently without being asked calls MayRound instead.
    kInexact = 1 << 0,
    // It also holds for dynamic dimensions, and where float operands differ in
    // precision. Other rules see no root with either.
    kAnyShape = 1 << 1,
    // For built-in rules: it calls Analyses::MayChangeSignOfZero.
    kAsksAboutZeros = 1 << 2,
    // It copies a callee into its caller. Its pass then visits callers first,
    // so that what is nested deep is not copied once for each level.
    kInlines = 1 << 3,
  };

  std::string_view name;
  // The roots that it is tried on; none means all.
  std::vector<Opcode> opcodes;
  // The rewrite has begun. Returns whether it was done.
  std::function<bool(Instruction* root, Rewriter& rewriter)> apply;
  int traits = 0;
  // For built-in rules: in place of `apply`.
  bool (*apply_with_analyses)(Instruction* root, Rewriter& rewriter,
                              Analyses& analyses) = nullptr;
  // For built-in rules: where it need not be tried. See RuleDefinition.
  bool (*types)(ElementType) = nullptr;
  std::vector<Opcode> needs_operand;
  bool (*needs_in_module)(const Module&) = nullptr;
};

// Whether a rewrite may round differently from the root and from `matched`, the
// instructions whose work it takes over: each has the numerics kFast, or
// neither takes nor gives floats.
bool MayRound(const Rewriter& rewriter, Instructions matched = {});

// Rules are tried in the order given. Names must outlive the pass.
std::unique_ptr<Pass> MakeRulePass(std::string_view name,
                                   std::vector<Rule> rules);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_RULES_H_
