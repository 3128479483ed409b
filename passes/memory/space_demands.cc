#include "passes/memory/space_demands.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaves.h"
#include "passes/alias/memory_hint.h"
#include "passes/core/target.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Someone else reads or writes its arrays, where their layouts say now.
bool KeepsItsPlaces(const Instruction* op) {
  return op->is(kInfeed) || op->is(kOutfeed) || StartsAsync(op->opcode());
}

// A fusion needs what its members do, where they touch memory.
MemoryNeeds NeedsOf(const Instruction* op, const TargetMemory& memory) {
  MemoryNeeds needs = memory.NeedsOf(op);
  if (!op->is(kFusion)) return needs;
  for (const Instruction* member : op->callee()->instructions()) {
    const MemoryNeeds own = memory.NeedsOf(member);
    if (member->is_root() && !needs.result) needs.result = own.result;
    for (size_t i = 0;
         i < std::min(own.operands.size(), member->num_operands()); ++i) {
      if (!member->operand(i)->is(kParameter)) continue;
      needs.operands.resize(op->num_operands());
      std::optional<int64_t>& need =
          needs.operands[member->operand(i)->Get(field::kParameterNumber)];
      if (!need) need = own.operands[i];
    }
  }
  return needs;
}

class Collector {
 public:
  Collector(const Timeline& timeline, const Target* target,
            absl::Span<const MemorySpace> spaces)
      : timeline_(timeline), target_(target), spaces_(spaces) {}

  absl::StatusOr<SpaceDemands> Collect() && {
    for (const Block& block : timeline_.blocks()) {
      const bool is_given = block.kind == Block::Kind::kSignature ||
                            !block.shape.is_array() ||
                            SpaceOf(block.shape) != 0;
      demands_.fixed.push_back(is_given ? SpaceOf(block.shape) : kAnySpace);
    }
    for (const Instruction* op : timeline_.steps()) {
      if (KeepsItsPlaces(op)) KeepPlaces(op);
    }
    for (int64_t time = 0; time < std::ssize(timeline_.steps()); ++time) {
      Instruction* op = timeline_.steps()[time];
      if (timeline_.TimeOf(op) == time) HLOPIPE_RETURN_IF_ERROR(Visit(op));
    }
    // Code that the target does not know gets no surprises.
    for (const Instruction* op : timeline_.steps()) {
      if (op->is(kCustomCall) &&
          (target_ == nullptr || target_->custom_calls().Find(op) == nullptr))
        KeepPlaces(op);
    }
    return std::move(demands_);
  }

 private:
  void KeepPlaces(const Instruction* op) {
    const auto keep = [&](const Instruction* value) {
      for (const int32_t block : timeline_.BlocksOf(value))
        demands_.fixed[block] = std::max<int64_t>(demands_.fixed[block], 0);
    };
    keep(op);
    absl::c_for_each(op->operands(), keep);
  }

  absl::Status Visit(Instruction* op) {
    HLOPIPE_ASSIGN_OR_RETURN(const std::optional<int64_t> hint, HintOf(op));
    if (PassesBuffersOn(op) || KeepsItsPlaces(op) ||
        ContinuesAsync(op->opcode()))
      return absl::OkStatus();
    if (op->is(kParameter)) return CheckParameter(op, hint);
    // A copy has the hints of the instruction that needed it.
    if (hint && !op->is(kCopy)) {
      for (const Demand& demand : DemandsOf(op, std::nullopt, *hint))
        Fix(demand);
    }
    if (target_ == nullptr || op->is(kCopy)) return absl::OkStatus();
    const MemoryNeeds needs = NeedsOf(op, target_->memory());
    for (size_t i = 0; i < std::min(needs.operands.size(), op->num_operands());
         ++i) {
      if (needs.operands[i])
        HLOPIPE_RETURN_IF_ERROR(AddNeed(op, i, *needs.operands[i]));
    }
    return needs.result ? AddNeed(op, std::nullopt, *needs.result)
                        : absl::OkStatus();
  }

  absl::StatusOr<std::optional<int64_t>> HintOf(const Instruction* op) const {
    const std::optional<std::string_view> name = MemoryHintOf(op);
    if (!name) return std::nullopt;
    std::vector<std::string_view> names;
    for (const MemorySpace& space : spaces_) {
      if (space.name == *name) return space.number;
      names.push_back(space.name);
    }
    return AtInstruction(
        InvalidArgument(op->name(), " asks for the memory space \"", *name,
                        "\", but the target has only ",
                        absl::StrJoin(names, ", ")),
        op);
  }

  static absl::Status CheckParameter(const Instruction* parameter,
                                     std::optional<int64_t> hint) {
    if (!hint || parameter->parent() != parameter->parent()->module().entry() ||
        SpaceOf(parameter->shape()) == *hint)
      return absl::OkStatus();
    return AtInstruction(
        InvalidArgument("a hint cannot move the parameter ", parameter->name(),
                        ", which its caller places; give its layout S(", *hint,
                        ")"),
        parameter);
  }

  absl::Status AddNeed(Instruction* op, std::optional<size_t> operand,
                       int64_t space) {
    if (absl::c_none_of(spaces_, [&](const MemorySpace& known) {
          return known.number == space;
        })) {
      return AtInstruction(
          InvalidArgument("the target wants memory space ", space, " for ",
                          op->name(), ", but has none with that number"),
          op);
    }
    const std::vector<BufferUse> uses = InPlaceUses(op);
    for (const Demand& demand : DemandsOf(op, operand, space)) {
      const auto is_in_place = [&](const BufferUse& use) {
        return operand ? use.operand == *operand && use.leaf == demand.leaf
                       : use.result == demand.leaf;
      };
      if (HasNestedSteps(op) || absl::c_any_of(uses, is_in_place)) {
        Fix(demand);
      } else {
        demands_.needs.push_back(demand);
      }
    }
    return absl::OkStatus();
  }

  std::vector<Demand> DemandsOf(Instruction* op, std::optional<size_t> operand,
                                int64_t space) const {
    const Instruction* value = operand ? op->operand(*operand) : op;
    const auto leaves = LeavesOf(value->shape());
    std::vector<Demand> demands;
    for (int64_t i = 0; i < std::ssize(leaves); ++i) {
      if (leaves[i].is_array())
        demands.push_back({op, operand, i, space, timeline_.BlocksOf(value)[i],
                           BytesInMemory(leaves[i])});
    }
    return demands;
  }

  void Fix(const Demand& demand) {
    int64_t& fixed = demands_.fixed[demand.block];
    if (fixed == kAnySpace) fixed = demand.space;
    if (fixed != demand.space) demands_.conflicts.push_back(demand);
  }

  const Timeline& timeline_;
  const Target* const target_;
  const absl::Span<const MemorySpace> spaces_;
  SpaceDemands demands_;
};

}  // namespace

absl::StatusOr<SpaceDemands> SpaceDemands::Of(
    const Timeline& timeline, const Target* target,
    absl::Span<const MemorySpace> spaces) {
  return Collector(timeline, target, spaces).Collect();
}

}  // namespace hlopipe
