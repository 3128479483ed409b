#include "passes/collectives/questions.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ops/collective.h"
#include "passes/core/guards.h"

namespace hlopipe::collectives {

using enum Opcode;

std::vector<bool> WhereCollectivesMayMove(const Rewriter& rewriter) {
  const Module& module = rewriter.module();
  const CallGraph& graph = rewriter.call_graph();
  const auto communicates = [&](const Computation* branch) {
    return graph.Holds(branch, CallGraph::kDeviceDependent);
  };
  std::vector<bool> may_move(module.computation_id_limit());
  std::vector<bool> diverges(module.computation_id_limit());
  std::vector<Computation*> order = module.ComputationsInPostOrder();
  absl::c_reverse(order);
  for (const Computation* computation : order) {
    for (const Instruction* caller : graph.CallersOf(computation)) {
      if (diverges[caller->parent()->id()] ||
          (caller->is(kConditional) &&
           absl::c_count_if(caller->callees(), communicates) > 1))
        diverges[computation->id()] = true;
    }
    may_move[computation->id()] =
        !diverges[computation->id()] && !graph.IsSealed(computation) &&
        !graph.Holds(computation, CallGraph::kSendOrRecv);
  }
  return may_move;
}

std::vector<Computation*> ComputationsToRewrite(const Rewriter& rewriter,
                                                Opcode opcode) {
  if (rewriter.module().Count(opcode) == 0) return {};
  const std::vector<bool> may_move = WhereCollectivesMayMove(rewriter);
  std::vector<Computation*> computations = rewriter.module().computations();
  std::erase_if(computations, [&](const Computation* computation) {
    return !may_move[computation->id()] ||
           !rewriter.call_graph().Holds(computation,
                                        CallGraph::kDeviceDependent);
  });
  return computations;
}

bool IsPlain(const Instruction* collective, Opcode opcode,
             const Rewriter& rewriter) {
  return collective->is(opcode) && collective->num_operands() == 1 &&
         collective->type() == collective->operand(0)->type() &&
         !collective->shape().is_dynamic() && !IsOpaque(collective) &&
         !collective->has_control_edges() &&
         !rewriter.call_graph().HasSideEffect(collective);
}

const Instruction* SimpleReduction(const Instruction* collective) {
  if (collective->callees().empty()) return nullptr;
  const Computation* reducer = collective->callee();
  const Instruction* root = reducer->root();
  const bool is_simple =
      reducer->size() == 3 && IsCommutative(root->opcode()) &&
      IsAssociative(root->opcode()) && root->operand(0) != root->operand(1) &&
      root->type() == collective->type() && !IsOpaque(root);
  return is_simple ? root : nullptr;
}

Properties FieldsOf(const Instruction* collective) {
  return PropertiesBuilder(collective->shape().context(),
                           collective->properties())
      .Clear(Field::kOriginalValue)
      .Build();
}

Signature::Signature(const Instruction* collective, Rewriter& rewriter)
    : type(collective->type()), groups(CollectiveView(collective).groups()) {
  PropertiesBuilder others(rewriter.context(), FieldsOf(collective));
  others.Clear(Field::kReplicaGroups);
  if (collective->properties().Has(Field::kChannelId))
    others.Set(field::kChannelId, 1);
  fields = others.Build();
  const Instruction* root = SimpleReduction(collective);
  if (root != nullptr && !rewriter.IsPinned(root)) {
    reduction = root->opcode();
    reducer_hints = rewriter.KeptAttributes(root);
  } else if (!collective->callees().empty()) {
    reducer = collective->callee()->id();
  }
}

bool MayReorderTerms(const Instruction* collective, const Rewriter& rewriter) {
  return !IsFloat(ComponentType(collective->type())) ||
         NumericsOf(collective, rewriter.numerics()) != Numerics::kStrict;
}

Instruction* WrappedCollective(const Instruction* start) {
  if (!start->is(kAsyncStart)) return nullptr;
  const Computation* body = start->callee();
  Instruction* root = body->root();
  const bool is_all = CollectiveView::Accepts(root->opcode()) &&
                      !StartsAsync(root->opcode()) &&
                      root->operands() == body->parameters() &&
                      body->size() == root->num_operands() + 1 &&
                      start->num_operands() == root->num_operands();
  return is_all ? root : nullptr;
}

bool StartsCollective(const Instruction* instruction) {
  return (StartsAsync(instruction->opcode()) &&
          IsCollective(instruction->opcode())) ||
         WrappedCollective(instruction) != nullptr;
}

}  // namespace hlopipe::collectives
