// Writing the chosen memory spaces into the layouts, with the copies between
// them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaves.h"
#include "passes/core/copy_insertion.h"
#include "passes/core/placer.h"
#include "passes/memory/memory_passes.h"
#include "passes/memory/memory_plan.h"
#include "passes/memory/packing.h"
#include "passes/memory/space_choice.h"
#include "passes/memory/space_demands.h"
#include "passes/memory/timeline.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

constexpr int kMaxRounds = 16;

// By leaf.
using Spaces = absl::btree_map<int64_t, int64_t>;

Shape InSpaces(Shape shape, const Spaces& spaces) {
  return MapArrays(shape, [&](Shape array, int64_t leaf) {
    const auto found = spaces.find(leaf);
    return found == spaces.end() ? array : InSpace(array, found->second);
  });
}

std::vector<int64_t> LeavesIn(const Spaces& spaces) {
  std::vector<int64_t> leaves;
  for (const auto& [leaf, space] : spaces) leaves.push_back(leaf);
  return leaves;
}

// What works in place has its operand and its result in one space.
void AddOtherEnds(const Instruction* op, absl::btree_map<size_t, Spaces>& in,
                  Spaces& out) {
  std::vector<BufferUse> uses = InPlaceUses(op);
  for (int64_t i = 0; op->is(kWhile) && i < op->shape().leaf_count(); ++i)
    uses.push_back({0, i, i});
  for (const BufferUse& use : uses) {
    if (!use.result) continue;
    Spaces& operand = in[use.operand];
    if (operand.contains(use.leaf)) out.emplace(*use.result, operand[use.leaf]);
    if (out.contains(*use.result)) operand[use.leaf] = out[*use.result];
  }
}

// Meets each demand with a copy just before its instruction, or just behind it.
// Those of one instruction stand together.
void MeetWithCopies(absl::Span<const Demand> demands, Placer& placer) {
  for (size_t i = 0; i < demands.size();) {
    Instruction* const op = demands[i].instruction;
    absl::btree_map<size_t, Spaces> in;
    Spaces out;
    for (; i < demands.size() && demands[i].instruction == op; ++i) {
      const Demand& demand = demands[i];
      (demand.operand ? in[*demand.operand] : out)[demand.leaf] = demand.space;
    }
    AddOtherEnds(op, in, out);
    for (const auto& [index, spaces] : in) {
      placer.CopyOperand(op, index,
                         InSpaces(op->operand(index)->shape(), spaces),
                         LeavesIn(spaces));
    }
    // The result of a call or a branch may be an array that it was given.
    if (HasNestedSteps(op) && !op->is(kWhile)) {
      for (Computation* callee : op->callees())
        placer.CopyRoot(callee, InSpaces(callee->root()->shape(), out),
                        LeavesIn(out));
    }
    const Shape for_users = op->shape();
    placer.SetShape(op, InSpaces(for_users, out));
    placer.CopyResult(op, for_users, LeavesIn(out));
  }
}

// Of a fusion or a composite. The parameters and the root say where its
// operands and result lie.
void UpdateBody(const Instruction* caller, Placer& placer) {
  Computation* body = caller->callee();
  bool changed = body->root()->shape() != caller->shape();
  for (size_t i = 0; i < caller->num_operands(); ++i) {
    changed |= body->parameter(i)->shape() != caller->operand(i)->shape();
    placer.SetShape(body->parameter(i), caller->operand(i)->shape());
  }
  if (!changed) return;
  for (std::vector wanted = {std::pair(body->root(), caller->shape())};
       !wanted.empty();) {
    const auto [value, shape] = wanted.back();
    wanted.pop_back();
    if (value->is(kTuple)) {
      for (size_t i = 0; i < value->num_operands(); ++i)
        wanted.emplace_back(value->operand(i), shape.element(i));
    } else if (!value->is(kParameter) && !CallsOnArrays(value->opcode())) {
      placer.SetShape(value, shape);
    }
  }
  for (Instruction* member : body->instructions()) {
    if (PassesBuffersOn(member) && !member->is(kBitcast))
      placer.FollowOperands(member);
    if (!CallsOnArrays(member->opcode())) continue;
    // What has callees of its own keeps their shapes.
    for (size_t i = 0; i < member->num_operands(); ++i) {
      const Shape shape = member->operand(i)->shape();
      if (const Instruction* parameter = ParameterFor(member, i);
          parameter != nullptr && Compatible(parameter->shape(), shape))
        placer.CopyOperand(member, i, parameter->shape());
    }
  }
  placer.CopyRoot(body, caller->shape());
}

class SpaceAssigner {
 public:
  SpaceAssigner(std::vector<MemorySpace> spaces, Placer& placer)
      : spaces_(std::move(spaces)), placer_(placer) {}

  absl::Status Run() {
    HLOPIPE_RETURN_IF_ERROR(Analyze());
    // A loop that has moved may be at odds with what is inside it.
    for (int round = 0; round < kMaxRounds && !demands_.conflicts.empty();
         ++round) {
      MeetWithCopies(demands_.conflicts, placer_);
      // What a loop only passed on may now be a new value.
      InsertCopies(placer_);
      HLOPIPE_RETURN_IF_ERROR(Analyze());
    }
    if (!demands_.conflicts.empty()) {
      const Instruction* op = demands_.conflicts[0].instruction;
      return AtInstruction(
          InvalidArgument("an array of ", op->name(),
                          " is asked to be in two memory spaces at once"),
          op);
    }
    if (HasConstantToMove()) {
      WriteSpaces(demands_.fixed);
      HLOPIPE_RETURN_IF_ERROR(Analyze());
    }
    const std::vector<int64_t> chosen =
        ChooseSpaces(*timeline_, demands_, spaces_);
    WriteSpaces(chosen);
    std::erase_if(demands_.needs, [&](const Demand& need) {
      return chosen[need.block] == need.space;
    });
    MeetWithCopies(demands_.needs, placer_);
    for (const Instruction* op : timeline_->steps()) {
      if ((op->is(kFusion) || op->is(kCall)) && !HasNestedSteps(op) &&
          !op->is_erased())
        UpdateBody(op, placer_);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Analyze() {
    HLOPIPE_ASSIGN_OR_RETURN(timeline_, Timeline::Of(placer_.module()));
    HLOPIPE_ASSIGN_OR_RETURN(
        demands_,
        SpaceDemands::Of(*timeline_, placer_.rewriter().target(), spaces_));
    return absl::OkStatus();
  }

  // Out of the main memory a constant has a shorter life.
  bool HasConstantToMove() const {
    for (size_t i = 0; i < timeline_->blocks().size(); ++i) {
      const Block& block = timeline_->blocks()[i];
      if (block.kind == Block::Kind::kConstant &&
          demands_.fixed[i] > SpaceOf(block.shape))
        return true;
    }
    return false;
  }

  void WriteSpaces(absl::Span<const int64_t> spaces) {
    for (Instruction* op : timeline_->steps()) {
      placer_.SetShape(
          op, MapArrays(op->shape(), [&](Shape array, int64_t leaf) {
            const int64_t space = spaces[timeline_->BlocksOf(op)[leaf]];
            return InSpace(array, space == kAnySpace ? 0 : space);
          }));
    }
  }

  const std::vector<MemorySpace> spaces_;
  Placer& placer_;
  std::optional<Timeline> timeline_;
  SpaceDemands demands_;
};

absl::Status CheckAssignedSpaces(const Module& module, const Target* target,
                                 absl::Span<const MemorySpace> spaces) {
  if (target == nullptr) return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const Timeline timeline, Timeline::Of(module));
  HLOPIPE_ASSIGN_OR_RETURN(const SpaceDemands demands,
                           SpaceDemands::Of(timeline, target, spaces));
  for (const Demand& need : demands.needs) {
    if (SpaceOf(timeline.blocks()[need.block].shape) == need.space) continue;
    return AtInstruction(
        InvalidArgument("the module's memory spaces are assigned already, and "
                        "the target needs others for ",
                        need.instruction->name()),
        need.instruction);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AssignMemorySpaces(Placer& placer) {
  const Target* target = placer.rewriter().target();
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<MemorySpace> spaces, SpacesOf(target));
  if (placer.module().buffer_stage() == BufferStage::kAssigned) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckAssignedSpaces(placer.module(), target, spaces));
  } else {
    HLOPIPE_RETURN_IF_ERROR(SpaceAssigner(std::move(spaces), placer).Run());
    placer.AdvanceTo(BufferStage::kAssigned);
  }
  return MemoryPlan::Of(placer.module(), target).status();
}

}  // namespace hlopipe
