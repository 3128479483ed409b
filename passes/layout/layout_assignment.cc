#include "passes/layout/layout_assignment.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaves.h"
#include "passes/alias/memory_hint.h"
#include "passes/core/layout_needs.h"
#include "passes/core/placer.h"
#include "passes/core/target_code.h"
#include "passes/layout/layout_constraints.h"
#include "passes/layout/moves.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// `shape`, with the layouts of `like`, which may differ in dynamic sizes.
Shape WithLayoutsOf(Shape like, Shape shape) {
  if (Compatible(like, shape)) return like;
  const auto leaves = LeavesOf(like);
  return MapArrays(shape, [&](Shape array, int64_t leaf) {
    return leaf < std::ssize(leaves) && leaves[leaf].rank() == array.rank()
               ? array.WithLayout(leaves[leaf].layout())
               : array;
  });
}

// Gives the instructions their layouts, and copies where neighbours differ.
class LayoutSetter {
 public:
  LayoutSetter(LayoutConstraints& constraints, Placer& placer)
      : constraints_(constraints),
        placer_(placer),
        entry_layout_(EntryLayoutOf(placer.module())) {}

  // Its callees have had their turn.
  void LayOut(Computation* computation) {
    for (Instruction* instruction : computation->instructions()) {
      if (PassesBuffersOn(instruction)) {
        placer_.FollowOperands(instruction);
        continue;
      }
      placer_.SetShape(instruction, ShapeOf(instruction));
      const std::vector<BufferUse> uses = instruction->is(kFusion)
                                              ? std::vector<BufferUse>()
                                              : InPlaceUses(instruction);
      for (size_t i = 0; i < instruction->num_operands(); ++i)
        Supply(instruction, i, OperandShape(instruction, i, uses));
    }
    placer_.CopyRoot(computation, RootShape(computation));
  }

 private:
  Shape ShapeOf(const Instruction* instruction) {
    if (instruction->is(kParameter) &&
        instruction->parent() == placer_.module().entry()) {
      return WithLayoutsOf(
          entry_layout_.parameters[instruction->Get(field::kParameterNumber)],
          instruction->shape());
    }
    return constraints_.ResultOf(instruction, instruction->shape());
  }

  // Where two shapes describe one buffer, tiles and spaces must agree too.
  Shape OperandShape(const Instruction* user, size_t index,
                     absl::Span<const BufferUse> uses) {
    Shape shape = user->operand(index)->shape();
    if (const Instruction* parameter = ParameterFor(user, index))
      return WithLayoutsOf(parameter->shape(), shape);
    if (user->is(kOutfeed) && index == 0)
      return WithLayoutsOf(user->Get(field::kOutfeedShape), shape);
    if (ContinuesAsync(user->opcode()) && index == 0) return shape;
    shape = constraints_.OperandOf(user, index, shape);
    for (const BufferUse& use : uses) {
      if (use.operand != index || !use.overwrites || !use.result) continue;
      const Shape result = LeavesOf(user->shape())[*use.result];
      shape = MapArrays(shape, [&](Shape array, int64_t leaf) {
        return leaf == use.leaf ? WithLayoutsOf(result, array) : array;
      });
    }
    return shape;
  }

  Shape RootShape(const Computation* computation) {
    Shape shape = computation->root()->shape();
    if (computation == placer_.module().entry())
      return WithLayoutsOf(entry_layout_.result, shape);
    const auto callers = placer_.rewriter().call_graph().CallersOf(computation);
    if (!callers.empty() && CallsOnArrays(callers[0]->opcode()) &&
        Compatible(callers[0]->shape(), shape))
      shape = callers[0]->shape();
    return constraints_.RootOf(computation, shape);
  }

  void Supply(Instruction* user, size_t index, Shape wanted) {
    Instruction* value = user->operand(index);
    if (value->shape() == wanted) return;
    // A copy has the hints of its user, so only users that agree share one.
    const bool is_remade = IsMadeInAnyLayout(value, placer_.rewriter());
    Instruction*& version = versions_[{
        value->id(), wanted, is_remade ? AttributeSet() : user->attributes()}];
    if (version != nullptr && !version->is_erased()) {
      placer_.ShareOperand(user, index, version);
    } else if (is_remade) {
      Placer::Copies copies;
      version = placer_.Recompute(user, index, {value}, wanted, copies);
    } else {
      version = placer_.CopyOperand(user, index, wanted);
    }
  }

  LayoutConstraints& constraints_;
  Placer& placer_;
  const ProgramShape entry_layout_;
  absl::flat_hash_map<std::tuple<uint32_t, Shape, AttributeSet>, Instruction*>
      versions_;
};

void ReplaceFreeMoves(const Computation* computation, Rewriter& rewriter) {
  for (Instruction* move : computation->instructions()) {
    // A value that is pinned to a memory space needs a buffer of its own.
    if (!MovesNoBytes(move) || (MemoryHintOf(move) && !move->is(kCopy)))
      continue;
    rewriter.Begin(move, "move-to-bitcast");
    Instruction* operand = move->operand(0);
    rewriter.Replace(operand->shape() == move->shape()
                         ? operand
                         : rewriter.Emit({kBitcast, move->shape(), {operand}}));
  }
}

absl::Status CheckFixedLayouts(const Module& module, const Target* target) {
  if (target == nullptr) return absl::OkStatus();
  const std::vector<bool> is_descriptive =
      FindDescriptiveBodies(module, *target);
  for (const Computation* computation : module.computations()) {
    if (is_descriptive[computation->id()]) continue;
    for (const Instruction* instruction : computation->instructions()) {
      if (HasLayoutsThatTargetNeeds(instruction, *target)) continue;
      return AtInstruction(
          InvalidArgument("the module is laid out already, and the target "
                          "needs other layouts for ",
                          instruction->name()),
          instruction);
    }
  }
  return absl::OkStatus();
}

class LayoutAssignment : public PlacingPass {
 public:
  std::string_view name() const override { return "layout-assignment"; }

  absl::Status Place(Placer& placer) const override {
    return placer.MayBegin() ? AssignLayouts(placer) : absl::OkStatus();
  }
};

std::unique_ptr<Pass> MakeLayoutAssignment() {
  return std::make_unique<LayoutAssignment>();
}

}  // namespace

absl::Status AssignLayouts(Placer& placer) {
  Rewriter& rewriter = placer.rewriter();
  if (rewriter.layouts_fixed())
    return CheckFixedLayouts(placer.module(), rewriter.target());
  LayoutConstraints constraints(rewriter);
  HLOPIPE_RETURN_IF_ERROR(constraints.Solve());
  const std::vector<Computation*> computations =
      placer.module().ComputationsInPostOrder();
  LayoutSetter setter(constraints, placer);
  for (Computation* computation : computations) setter.LayOut(computation);
  for (const Computation* computation : computations) {
    if (!rewriter.call_graph().IsSealed(computation))
      ReplaceFreeMoves(computation, rewriter);
  }
  placer.FixLayouts();
  return absl::OkStatus();
}

void RegisterLayoutAssignment(PassRegistry& registry) {
  registry.Add("layout-assignment",
               "Chooses the layouts that the target needs, with few copies.",
               MakeLayoutAssignment);
}

}  // namespace hlopipe
