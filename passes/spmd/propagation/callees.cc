#include "passes/spmd/propagation/callees.h"

#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/sharding.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/propagation/failure.h"

namespace hlopipe::spmd {
namespace {

using enum Opcode;

// `agreed` is the sharding that the caller is to have, if one is known.
bool CanFollow(const Instruction* root, const Instruction* caller,
               Sharding agreed) {
  // A caller has the sharding of a root further in.
  if (root->sharding().empty())
    return !CallsOnArrays(root->opcode()) || root->shape().is_token() ||
           root->shape().leaf_count() == 0;
  if (root->is(kParameter) && caller->is(kWhile)) return true;
  // The sharding of a boundary says how pieces are put together, so no other
  // caller of a shared callee may ever prevail over it.
  if (IsManualBoundary(root) && IsControlFlow(caller->opcode())) return false;
  return root->sharding() == agreed ||
         (agreed.empty() &&
          caller != caller->parent()->module().entry()->root());
}

absl::Status FreeRoots(Instruction* caller, Rewriter& rewriter) {
  Sharding agreed = caller->sharding();
  for (size_t i = caller->is(kWhile) ? 1 : 0; i < caller->callees().size();
       ++i) {
    const Computation* callee = caller->callee(i);
    if (agreed.empty() && caller->is(kWhile))
      agreed = callee->parameter(0)->sharding();
    if (CanFollow(callee->root(), caller, agreed)) {
      if (agreed.empty()) agreed = callee->root()->sharding();
      continue;
    }
    rewriter.Begin(caller);
    Computation* freed = rewriter.NewComputationWith(
        callee, callee->parameters(), [&](Instructions parameters) {
          return rewriter.Unary(kCopy, rewriter.CopyBody(callee, parameters));
        });
    if (!rewriter.ReplaceCallee(i, freed)) return Refused(rewriter, caller);
  }
  return absl::OkStatus();
}

}  // namespace

std::pair<size_t, size_t> ArgumentsOf(const Instruction* caller,
                                      size_t callee) {
  if (caller->is(kConditional)) return {callee + 1, callee + 2};
  if (caller->is(kCall) || caller->is(kFusion))
    return {0, caller->num_operands()};
  return {0, 0};
}

bool ForwardsResult(const Instruction* caller) {
  return (caller->is(kCall) || caller->is(kFusion)) &&
         caller->sharding().empty() &&
         caller != caller->parent()->module().entry()->root();
}

absl::Status PrepareCallees(Rewriter& rewriter) {
  for (const Computation* computation :
       rewriter.module().ComputationsInPostOrder()) {
    if (computation->is_erased()) continue;
    const bool is_callee = computation != rewriter.module().entry();
    if (!is_callee && !computation->has_calls()) continue;
    for (Instruction* instruction : computation->instructions()) {
      if (instruction->callees().empty() && !instruction->is(kCustomCall))
        continue;
      if (is_callee && rewriter.EraseIfDead(instruction)) continue;
      if (CallsOnArrays(instruction->opcode()) &&
          !instruction->is(kAsyncStart) && !ForwardsResult(instruction))
        HLOPIPE_RETURN_IF_ERROR(FreeRoots(instruction, rewriter));
    }
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::spmd
