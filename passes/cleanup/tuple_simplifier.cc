#include <cstddef>
#include <memory>

#include "passes/cleanup/cleanup.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// get-tuple-element(tuple(..., x, ...)) => x
constexpr RuleDefinition kElementOfTuple = {
    .name = "element-of-tuple",
    .roots = {Opcode::kGetTupleElement},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* tuple = root->operand(0);
      return tuple->is(Opcode::kTuple) &&
             rewriter.ReplaceUnguarded(
                 tuple->operand(root->Get(field::kTupleIndex)), {tuple});
    }};

// tuple(get-tuple-element(t, 0), ..., get-tuple-element(t, last)) => t
constexpr RuleDefinition kTupleOfElements = {
    .name = "tuple-of-elements",
    .roots = {Opcode::kTuple},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->num_operands() == 0 ||
          !root->operand(0)->is(Opcode::kGetTupleElement))
        return false;
      Instruction* whole = root->operand(0)->operand(0);
      if (!Compatible(whole->shape(), root->shape())) return false;
      for (size_t i = 0; i < root->num_operands(); ++i) {
        const Instruction* element = root->operand(i);
        if (!element->is(Opcode::kGetTupleElement) ||
            element->operand(0) != whole ||
            element->Get(field::kTupleIndex) != i)
          return false;
      }
      // XLA finds the token of an infeed or the like by the get-tuple-element
      // that reads it, so that must stay.
      if (rewriter.call_graph().HasSideEffect(whole) &&
          whole->callees().empty())
        return false;
      return rewriter.ReplaceUnguarded(whole, root->operands());
    }};

}  // namespace

std::unique_ptr<Pass> MakeTupleSimplifier() {
  return MakeRulePass("tuple-simplifier",
                      MakeRules<kElementOfTuple, kTupleOfElements>());
}

}  // namespace hlopipe
