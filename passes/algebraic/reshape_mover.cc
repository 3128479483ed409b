// Sinks reshapes and transposes below elementwise work. Both are called moves
// here, and the `model` is the move that an elementwise root trades places
// with.

#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// Whether `operand` rearranges an array of the same shape as `model` does.
bool IsLike(const Instruction* operand, const Instruction* model) {
  return operand->is(model->opcode()) &&
         operand->operand(0)->shape().dims() ==
             model->operand(0)->shape().dims() &&
         operand->dimensions() == model->dimensions();
}

// How a broadcast maps into the shape that `model` starts from, if it does.
std::optional<DimVector> MappingBefore(const Instruction* broadcast,
                                       const Instruction* model) {
  const Dims mapping = broadcast->dimensions();
  if (!absl::c_is_sorted(mapping)) return std::nullopt;
  if (model->is(kReshape)) {
    return TrackDims(model->shape().dims(), model->operand(0)->shape().dims(),
                     mapping);
  }
  DimVector before = Pick(model->dimensions(), mapping);
  if (!absl::c_is_sorted(before)) return std::nullopt;
  return before;
}

// Whether the operand can be had, at no cost, as it would be before `model`.
bool CanUndo(const Instruction* operand, const Instruction* model) {
  return IsLike(operand, model) || operand->shape().is_scalar() ||
         SplatOf(operand) != nullptr ||
         (operand->is(kConstant) && operand->literal() != nullptr &&
          model->is(kReshape) && operand->has_one_use()) ||
         (operand->is(kBroadcast) && MappingBefore(operand, model));
}

bool CanSink(const Instruction* root, const Instruction* model) {
  const auto can_undo = [&](const Instruction* operand) {
    return CanUndo(operand, model);
  };
  // Work on scalars stays scalar: other passes recognize indices and loop
  // counters by that shape.
  if (model->shape().is_scalar() || root->shape().is_empty_array())
    return false;
  // A chain of moves that could not be merged stays in place. Sinking each of
  // them below all the work that follows would take quadratic time.
  const Instruction* source = model->operand(0);
  return !source->is(kReshape) && !source->is(kTranspose) &&
         !source->shape().is_dynamic() &&
         absl::c_all_of(root->operands(), can_undo);
}

// op(move(x), move(y), broadcast(z)) => move(op(x, y, broadcast(z)))
bool Sink(Instruction* root, Instruction* model, Rewriter& rewriter) {
  const Dims dims = model->operand(0)->shape().dims();
  absl::InlinedVector<Instruction*, 3> operands;
  absl::InlinedVector<Instruction*, 3> moves;
  for (Instruction* operand : root->operands()) {
    if (IsLike(operand, model)) {
      operands.push_back(operand->operand(0));
      moves.push_back(operand);
    } else if (operand->shape().is_scalar()) {
      operands.push_back(operand);
    } else if (SplatOf(operand) != nullptr) {
      operands.push_back(Fill(rewriter, *SplatOf(operand), dims));
    } else if (operand->is(kConstant)) {
      operands.push_back(rewriter.Constant(operand->literal()->Reshaped(dims)));
    } else {
      operands.push_back(rewriter.Broadcast(operand->operand(0), dims,
                                            *MappingBefore(operand, model)));
      moves.push_back(operand);
    }
  }
  return SinkMoves(rewriter, model->opcode(), model->properties(), operands,
                   moves);
}

// op(reshape(x), reshape(y)) => reshape(op(x, y))
constexpr RuleDefinition kSinkReshape = {
    .name = "sink-reshape",
    .roots_where = IsElementwise,
    .needs_operand = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      for (Instruction* operand : root->operands()) {
        // A reshape that only adds dimensions is free, and merges into
        // broadcasts and reductions. So it sinks even if it has other users.
        if (operand->is(kReshape) &&
            (operand->has_one_use() || PlacesAfterAddingDims(operand)) &&
            CanSink(root, operand))
          return Sink(root, operand, rewriter);
      }
      return false;
    }};

// op(transpose(x), transpose(y)) => transpose(op(x, y))
constexpr RuleDefinition kSinkTranspose = {
    .name = "sink-transpose",
    .roots_where = IsElementwise,
    .needs_operand = {kTranspose},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      for (Instruction* operand : root->operands()) {
        if (IsSole(operand, kTranspose) && CanSink(root, operand))
          return Sink(root, operand, rewriter);
      }
      return false;
    }};

}  // namespace

std::vector<Rule> ReshapeMoverRules() {
  return MakeRules<kSinkReshape, kSinkTranspose>();
}

}  // namespace hlopipe::algebraic
