// Drops the operands of a sort that neither its users nor its comparator read.
// That depends on all users at once, so it is not a local rule.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "passes/algebraic/algebraic.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// The positions of the operands that are read.
std::vector<size_t> NeededOperands(const Instruction* sort) {
  std::vector<bool> is_needed(sort->num_operands(), sort->is_root());
  for (const Instruction* user : sort->users()) {
    if (!user->is(Opcode::kGetTupleElement)) {
      is_needed.assign(sort->num_operands(), true);
      break;
    }
    is_needed[user->Get(field::kTupleIndex)] = true;
  }
  for (const Instruction* parameter : sort->callee()->parameters()) {
    if (parameter->num_uses() > 0 || parameter->is_root() ||
        parameter->has_control_edges())
      is_needed[parameter->Get(field::kParameterNumber) / 2] = true;
  }
  std::vector<size_t> needed;
  for (size_t i = 0; i < is_needed.size(); ++i) {
    if (is_needed[i]) needed.push_back(i);
  }
  return needed;
}

Computation* NarrowComparator(const Computation* comparator,
                              const std::vector<size_t>& needed,
                              Rewriter& rewriter) {
  std::vector<Shape> shapes;
  for (size_t i : needed) {
    shapes.push_back(comparator->parameter(2 * i)->shape());
    shapes.push_back(comparator->parameter(2 * i + 1)->shape());
  }
  return rewriter.NewComputation(
      comparator->name(), shapes, [&](Instructions parameters) {
        // Any value will do for a parameter that is not read.
        std::vector<Instruction*> arguments(comparator->parameters().size(),
                                            parameters[0]);
        for (size_t i = 0; i < parameters.size(); ++i)
          arguments[2 * needed[i / 2] + i % 2] = parameters[i];
        return rewriter.CopyBody(comparator, arguments);
      });
}

void DropUnreadOperands(Instruction* sort, Rewriter& rewriter) {
  const std::vector<size_t> needed = NeededOperands(sort);
  // A sharding has a part for each element, and a backend config may have.
  if (needed.empty() || needed.size() == sort->num_operands() ||
      !sort->sharding().empty() || sort->shape().is_dynamic() ||
      SaysMoreThanItsValue(sort))
    return;
  rewriter.Begin(sort, "drop-unread-operands");
  std::vector<Instruction*> operands;
  for (size_t i : needed) operands.push_back(sort->operand(i));
  Computation* comparator = NarrowComparator(sort->callee(), needed, rewriter);
  Instruction* sorted = rewriter.Emit(
      {Opcode::kSort, {}, operands, sort->properties(), {comparator}});
  // Unsorted operands fill the places that nothing reads.
  std::vector<Instruction*> elements(sort->operands().begin(),
                                     sort->operands().end());
  for (int64_t i = 0; i < std::ssize(needed); ++i) {
    elements[needed[i]] =
        needed.size() == 1 ? sorted : rewriter.GetTupleElement(sorted, i);
  }
  rewriter.ReplaceUnguarded(rewriter.Tuple(elements));
}

class SortSimplifier : public Pass {
 public:
  std::string_view name() const override { return "simplify-sorts"; }

  absl::Status Run(Rewriter& rewriter) const override {
    if (rewriter.module().Count(Opcode::kSort) == 0) return absl::OkStatus();
    for (const Computation* computation :
         IndexOf(rewriter).ComputationsInPostOrder()) {
      if (computation->is_erased() ||
          rewriter.call_graph().IsSealed(computation))
        continue;
      for (Instruction* sort :
           IndexOf(rewriter).Find(computation, {Opcode::kSort})) {
        if (sort->shape().is_tuple()) DropUnreadOperands(sort, rewriter);
      }
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeSortSimplifier() {
  return std::make_unique<SortSimplifier>();
}

}  // namespace hlopipe
