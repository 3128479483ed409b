#include "passes/spmd/propagation/shardy_hints.h"

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/names.h"
#include "hlo/shardy/stated_shardings.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/blame.h"
#include "passes/spmd/propagation/failure.h"

namespace hlopipe::spmd {
namespace {

using enum Opcode;
using Kind = Sharding::Kind;

bool IsShardyName(std::string_view name) {
  return name.starts_with("xla.sdy.");
}

std::string_view TargetOf(const Instruction* instruction) {
  return instruction->is(kCustomCall)
             ? instruction->Get(field::kCustomCallTarget)
             : "";
}

// Those that have a hint of Shardy, or are one of its custom calls.
std::vector<Instruction*> FindShardyInstructions(const Module& module) {
  const auto is_shardy = [](const Attribute& hint) {
    return IsShardyName(hint.key.view());
  };
  std::vector<Instruction*> found;
  for (const Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      if (absl::c_any_of(instruction->attributes(), is_shardy) ||
          IsShardyName(TargetOf(instruction)))
        found.push_back(instruction);
    }
  }
  return found;
}

// All but the two that propagation reads, unless `all`.
void RemoveHintsOf(Instruction* instruction, bool all, Rewriter& rewriter) {
  for (const Attribute& hint : instruction->attributes()) {
    const std::string_view key = hint.key.view();
    if (IsShardyName(key) && key != shardy::kRuleHint &&
        (all || key != shardy::kDirectionHint))
      rewriter.RemoveHint(instruction, key);
  }
}

// An `xla.sdy.GlobalToLocalShape` or its opposite becomes, for each operand, a
// constraint and the classic boundary.
absl::Status LowerBoundary(Instruction* boundary, const shardy::Stated& stated,
                           Rewriter& rewriter) {
  const bool enters = TargetOf(boundary) == shardy::kToLocalTarget;
  const Shape shape = boundary->shape();
  std::vector<std::pair<Instruction*, Sharding>> marks;
  const auto mark = [&](std::string_view target, Instruction* value, Shape to,
                        Sharding sharding) {
    const Properties properties =
        Properties::Of(rewriter.context(), field::kCustomCallTarget, target);
    marks.emplace_back(rewriter.Emit({kCustomCall, to, {value}, properties}),
                       sharding);
    return marks.back().first;
  };
  const absl::Span<const Shape> results =
      shape.is_tuple() ? shape.elements() : absl::MakeConstSpan(&shape, 1);
  if (results.size() != boundary->num_operands())
    return Blame(boundary,
                 InvalidArgument("it must have one result for each operand"));

  rewriter.SetSharding(boundary, {});
  rewriter.Begin(boundary);
  std::vector<Instruction*> crossed;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto part = [&](Sharding all) {
      return all.is_tuple() ? all.leaves()[i] : all;
    };
    const Sharding before = part(stated.of_operands),
                   after = part(stated.of_value);
    Instruction* value = boundary->operand(i);
    if (value->shape().is_array()) {
      value = mark(shardy::kConstraintTarget, value, value->shape(), before);
      if ((enters ? after : before).Involves(Kind::kManual))
        value = mark(enters ? shardy::kToShardTarget : shardy::kToFullTarget,
                     value, results[i], after);
    }
    if (!Compatible(value->shape(), results[i]))
      return Blame(boundary, InvalidArgument("its shardings do not make ",
                                             results[i], " of operand ", i));
    crossed.push_back(value);
  }
  if (!rewriter.ReplaceUnguarded(shape.is_tuple() ? rewriter.Tuple(crossed)
                                                  : crossed[0]))
    return Refused(rewriter, boundary);
  for (const auto [instruction, sharding] : marks) {
    if (!instruction->is_erased()) rewriter.SetSharding(instruction, sharding);
  }
  return absl::OkStatus();
}

// The instructions whose values the entry returns, if its root only packs them.
std::vector<Instruction*> ReturnedBy(const Instruction* root) {
  if (root->is(kGetTupleElement) && root->operand(0)->is(kTuple) &&
      !root->shape().is_tuple())
    return {root->operand(0)->operand(root->Get(field::kTupleIndex))};
  const auto is_tuple = [](const Instruction* value) {
    return value->shape().is_tuple();
  };
  if (!root->is(kTuple) || absl::c_any_of(root->operands(), is_tuple))
    return {};
  return {root->operands().begin(), root->operands().end()};
}

// Moves the shardings of the `xla.sdy.FuncResultSharding`s to the entry's root,
// where JAX writes `{replicated}` for a result that has none. A constraint in
// their place would also bind the value's other users.
absl::Status LowerResults(Rewriter& rewriter) {
  Instruction* root = rewriter.module().entry()->root();
  const std::vector<Instruction*> results = ReturnedBy(root);
  const auto is_mark = [](const Instruction* result) {
    return TargetOf(result) == shardy::kResultTarget &&
           result->num_operands() == 1 && !result->sharding().empty() &&
           Compatible(result->shape(), result->operand(0)->shape());
  };
  if (absl::c_none_of(results, is_mark)) return absl::OkStatus();
  std::vector<Sharding> leaves = root->sharding().OfLeaves(root->shape());
  for (size_t i = 0; i < results.size(); ++i) {
    if (is_mark(results[i])) {
      leaves[i] = results[i]->sharding();
    } else if (leaves[i].empty() || leaves[i].kind() == Kind::kReplicated) {
      HLOPIPE_ASSIGN_OR_RETURN(
          leaves[i], Sharding::OfKind(rewriter.context(), Kind::kUnknown));
    }
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding all,
                           Sharding::Tuple(rewriter.context(), leaves));
  rewriter.SetSharding(root, root->shape().is_tuple() ? all : leaves[0]);
  for (Instruction* result : results) {
    if (result->is_erased() || !is_mark(result)) continue;
    rewriter.SetSharding(result, {});
    rewriter.Begin(result);
    rewriter.ReplaceUnguarded(result->operand(0));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status LowerShardyHints(Rewriter& rewriter) {
  const std::vector<Instruction*> found =
      FindShardyInstructions(rewriter.module());
  if (found.empty()) return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<shardy::Stated> stated,
                           shardy::StatedShardings(rewriter.module()));
  const auto is_boundary = [](std::string_view target) {
    return target == shardy::kToLocalTarget ||
           target == shardy::kToGlobalTarget;
  };
  for (Instruction* instruction : found) {
    if (!is_boundary(TargetOf(instruction)))
      rewriter.SetSharding(instruction, stated[instruction->id()].of_value);
    RemoveHintsOf(instruction, /*all=*/false, rewriter);
  }
  HLOPIPE_RETURN_IF_ERROR(LowerResults(rewriter));
  for (Instruction* instruction : found) {
    if (instruction->is_erased()) continue;
    if (is_boundary(TargetOf(instruction))) {
      HLOPIPE_RETURN_IF_ERROR(
          LowerBoundary(instruction, stated[instruction->id()], rewriter));
    } else if (IsShardingConstraint(instruction)) {
      // The side effect of a group keeps it, and so its operand, alive.
      rewriter.Begin(instruction);
      rewriter.ReplaceProperties(
          PropertiesBuilder(rewriter.context(), instruction->properties())
              .Set(field::kCustomCallTarget, shardy::kConstraintTarget)
              .Set(field::kHasSideEffect,
                   instruction->sharding().group().has_value())
              .Build());
    }
  }
  return absl::OkStatus();
}

void RemoveShardyHints(Rewriter& rewriter) {
  for (Instruction* instruction : FindShardyInstructions(rewriter.module()))
    RemoveHintsOf(instruction, /*all=*/true, rewriter);
  for (const Attribute& hint : rewriter.module().config().attributes) {
    if (IsShardyName(hint.key.view()))
      rewriter.RemoveModuleHint(hint.key.view());
  }
}

}  // namespace hlopipe::spmd
