#include "hlo/shardy/stated_shardings.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/names.h"

namespace hlopipe::shardy {
namespace {

using Attr = const mir::Attribute*;

std::string_view TargetOf(const Instruction* instruction) {
  return instruction->is(Opcode::kCustomCall)
             ? instruction->Get(field::kCustomCallTarget)
             : "";
}

// XLA copies hints to what it derives, and so heeds this one only on these.
bool HeedsShardingHint(const Instruction* instruction) {
  using enum Opcode;
  const Opcode opcode = instruction->opcode();
  return instruction->attributes().Find(kShardingHint) &&
         (opcode == kParameter || opcode == kCustomCall || opcode == kSend ||
          opcode == kRecv || opcode == kAfterAll);
}

// The custom call that tells the axes of the manual computation `call`, if any.
const Instruction* BoundaryOf(const Instruction* call) {
  if (!call->is(Opcode::kCall) ||
      !absl::StrContains(call->callee()->name(), kManualBodyName))
    return nullptr;
  for (const Instruction* operand : call->operands()) {
    if (operand->is(Opcode::kGetTupleElement)) operand = operand->operand(0);
    if (TargetOf(operand) == kToLocalTarget) return operand;
  }
  for (const Instruction* user : call->users()) {
    if (user->is(Opcode::kGetTupleElement) && user->num_uses() > 0)
      user = user->first_use()->user();
    if (TargetOf(user) == kToGlobalTarget) return user;
  }
  return nullptr;
}

class Reader {
 public:
  explicit Reader(const Module& module)
      : module_(module),
        context_(module.context()),
        regions_(module.computation_id_limit()) {}

  absl::StatusOr<std::vector<Stated>> Run() {
    HLOPIPE_RETURN_IF_ERROR(WithContext(ReadMeshes(), kMeshesHint));
    std::vector<Stated> stated(module_.instruction_id_limit());
    const std::vector<Computation*> order = module_.ComputationsInPostOrder();
    for (const Computation* computation : std::views::reverse(order)) {
      const ManualRegion region = regions_[computation->id()];
      for (const Instruction* instruction : computation->instructions()) {
        absl::Status status =
            Read(instruction, region, stated[instruction->id()]);
        if (status.ok()) status = EnterCallees(instruction, region);
        if (!status.ok())
          return AtInstruction(
              WithContext(status, absl::StrCat("%", instruction->name())),
              instruction);
      }
    }
    return stated;
  }

 private:
  // What an `xla.sdy.GlobalToLocalShape` or its opposite says.
  struct Boundary {
    std::vector<AxisSharding> outside;
    ManualRegion inner;
  };

  absl::StatusOr<Attr> Parse(AttributeSet hints, std::string_view key) {
    const std::optional<std::string_view> escaped = hints.Find(key);
    if (!escaped) return InvalidArgument("the hint ", key, " is missing");
    std::string text;
    if (!absl::CUnescape(*escaped, &text))
      return InvalidArgument("the hint ", key, " has a bad escape");
    return mir::ParseAttributeText(tree_.KeepString(text), tree_);
  }

  absl::Status ReadMeshes() {
    const AttributeSet hints = module_.config().attributes;
    if (!hints.Find(kMeshesHint)) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const Attr all, Parse(hints, kMeshesHint));
    for (const auto& [name, mesh] : all->fields) {
      HLOPIPE_ASSIGN_OR_RETURN(meshes_[name], ReadMesh(mesh));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<AxisSharding>> ReadHint(
      const Instruction* instruction, std::string_view key) {
    HLOPIPE_ASSIGN_OR_RETURN(const Attr all,
                             Parse(instruction->attributes(), key));
    std::vector<AxisSharding> shardings;
    for (const Attr one : EachSharding(all)) {
      HLOPIPE_ASSIGN_OR_RETURN(shardings.emplace_back(),
                               ReadSharding(one, meshes_));
    }
    return shardings;
  }

  // One for a value of `shape`, of those for its elements.
  absl::StatusOr<Sharding> Join(
      absl::Span<const AxisSharding> shardings, Shape shape,
      absl::FunctionRef<absl::StatusOr<AxisSharding>(AxisSharding)> place,
      Unreduced unreduced = Unreduced::kReplicated) {
    const bool is_one = !shape.is_tuple() ||
                        (shardings.size() == 1 && shape.elements().size() != 1);
    const absl::Span<const Shape> parts =
        is_one ? absl::MakeConstSpan(&shape, 1) : shape.elements();
    if (shardings.size() != parts.size())
      return InvalidArgument("there are ", shardings.size(), " shardings for ",
                             shape);
    std::vector<Sharding> leaves;
    for (size_t i = 0; i < parts.size(); ++i) {
      HLOPIPE_RETURN_IF_ERROR(
          CheckRank(shardings[i], parts[i].is_array() ? parts[i].rank() : 0));
      HLOPIPE_ASSIGN_OR_RETURN(const AxisSharding placed, place(shardings[i]));
      HLOPIPE_ASSIGN_OR_RETURN(leaves.emplace_back(),
                               ToClassic(context_, placed, unreduced));
    }
    return is_one ? leaves[0] : Sharding::Tuple(context_, leaves);
  }

  absl::StatusOr<Boundary> ReadBoundary(const Instruction* instruction,
                                        ManualRegion outer) {
    const bool enters = TargetOf(instruction) == kToLocalTarget;
    Boundary boundary = {.inner = outer};
    HLOPIPE_ASSIGN_OR_RETURN(
        boundary.outside,
        ReadHint(instruction, enters ? kInShardingsHint : kOutShardingsHint));
    HLOPIPE_ASSIGN_OR_RETURN(const Attr attribute,
                             Parse(instruction->attributes(), kManualAxesHint));
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<std::string_view> axes,
                             ReadManualAxes(attribute));
    HLOPIPE_ASSIGN_OR_RETURN(boundary.inner,
                             outer.Enter(context_, boundary.outside, axes));
    return boundary;
  }

  absl::Status ReadCrossing(const Instruction* instruction, ManualRegion outer,
                            Stated& stated) {
    HLOPIPE_ASSIGN_OR_RETURN(const Boundary boundary,
                             ReadBoundary(instruction, outer));
    std::vector<Shape> operands;
    for (const Instruction* operand : instruction->operands())
      operands.push_back(operand->shape());
    const Shape shape = instruction->shape();
    const bool is_one = operands.size() == 1 && !shape.is_tuple();
    const Shape given = is_one ? operands[0] : Shape::Tuple(context_, operands);
    const bool enters = TargetOf(instruction) == kToLocalTarget;
    HLOPIPE_ASSIGN_OR_RETURN(
        (enters ? stated.of_operands : stated.of_value),
        Join(boundary.outside, enters ? given : shape,
             [&](AxisSharding one) { return outer.Holding(std::move(one)); }));
    HLOPIPE_ASSIGN_OR_RETURN(
        (enters ? stated.of_value : stated.of_operands),
        Join(boundary.outside, enters ? shape : given, [&](AxisSharding one) {
          return boundary.inner.LocalSharding(std::move(one));
        }));
    return absl::OkStatus();
  }

  absl::Status Read(const Instruction* instruction, ManualRegion region,
                    Stated& stated) {
    const std::string_view target = TargetOf(instruction);
    if (target == kToLocalTarget || target == kToGlobalTarget)
      return ReadCrossing(instruction, region, stated);
    stated.of_value = instruction->sharding();
    if (target == kToShardTarget || target == kToFullTarget) {
      if (instruction->num_operands() == 1)
        stated.of_operands = instruction->operand(0)->sharding();

    } else if (target == kGroupTarget) {
      HLOPIPE_ASSIGN_OR_RETURN(const Attr id,
                               Parse(instruction->attributes(), kGroupHint));
      if (id->kind != mir::Attribute::Kind::kInteger)
        return InvalidArgument("the hint ", kGroupHint, " must be an integer");
      HLOPIPE_ASSIGN_OR_RETURN(stated.of_value, InGroup(context_, id->integer));
    } else if (HeedsShardingHint(instruction)) {
      HLOPIPE_ASSIGN_OR_RETURN(const std::vector<AxisSharding> shardings,
                               ReadHint(instruction, kShardingHint));
      const bool is_in_signature =
          instruction->parent() == module_.entry() &&
          (instruction->is(Opcode::kParameter) || target == kResultTarget);
      HLOPIPE_ASSIGN_OR_RETURN(
          stated.of_value,
          Join(
              shardings, instruction->shape(),
              [&](AxisSharding one) { return region.Holding(std::move(one)); },
              is_in_signature ? Unreduced::kKept : Unreduced::kReplicated));
    }
    return absl::OkStatus();
  }

  absl::Status EnterCallees(const Instruction* caller, ManualRegion region) {
    if (const Instruction* instruction = BoundaryOf(caller)) {
      HLOPIPE_ASSIGN_OR_RETURN(const Boundary boundary,
                               ReadBoundary(instruction, region));
      region = boundary.inner;
    }
    // JAX lowers a function anew for each region that calls it.
    for (const Computation* callee : caller->callees())
      regions_[callee->id()] = region;
    return absl::OkStatus();
  }

  const Module& module_;
  Context& context_;
  mir::Tree tree_;
  Meshes meshes_;
  std::vector<ManualRegion> regions_;  // By computation id.
};

}  // namespace

absl::StatusOr<std::vector<Stated>> StatedShardings(const Module& module) {
  return Reader(module).Run();
}

}  // namespace hlopipe::shardy
