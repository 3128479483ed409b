#include "hlo/verify/xla_constraints.h"

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/field.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/alias_checks.h"
#include "hlo/verify/device_checks.h"

namespace hlopipe {
namespace {

bool HasLeaves(const OriginalValue::Node& node) {
  return !node.is_tuple || absl::c_any_of(node.elements, HasLeaves);
}

// A proto lists only the leaves, so empty tuples may be missing.
bool HasStructureOf(const OriginalValue::Node& node, Shape shape) {
  if (shape.leaf_count() == 0) return true;
  if (node.is_tuple != shape.is_tuple()) return false;
  const size_t nodes = node.elements.size(), shapes = shape.elements().size();
  for (size_t i = 0; i < std::max(nodes, shapes); ++i) {
    if (i >= shapes) {
      if (HasLeaves(node.elements[i])) return false;
    } else if (i >= nodes) {
      if (shape.element(i).leaf_count() > 0) return false;
    } else if (!HasStructureOf(node.elements[i], shape.element(i))) {
      return false;
    }
  }
  return true;
}

absl::Status CheckOrigin(const Instruction* instruction) {
  const OriginalValue& origin = *instruction->Get(field::kOriginalValue);
  if (!origin.root || HasStructureOf(*origin.root, instruction->shape()))
    return absl::OkStatus();
  return InvalidArgument("its origin does not have the structure of ",
                         instruction->shape());
}

absl::Status CheckReplication(const Instruction* parameter) {
  const BoolList* replication = parameter->Get(field::kParameterReplication);
  if (replication == nullptr ||
      std::ssize(replication->values) == parameter->shape().leaf_count())
    return absl::OkStatus();
  return InvalidArgument("parameter_replication has ",
                         replication->values.size(), " values for the ",
                         parameter->shape().leaf_count(), " arrays of ",
                         parameter->shape());
}

// A backend makes one kernel of the body, from its root backwards.
absl::Status CheckFusionBody(const Computation* body) {
  for (const Instruction* member : body->instructions()) {
    if (member->is_root()) {
      if (member->num_uses() > 0)
        return InvalidArgument("computation ", body->name(),
                               " uses its own root ", member->name());
    } else if (member->num_uses() == 0 && !member->has_own_side_effect()) {
      return InvalidArgument(
          "computation ", body->name(), " does not use its ",
          member->is(Opcode::kParameter) ? "parameter " : "instruction ",
          member->name());
    }
  }
  return absl::OkStatus();
}

// A loop's root may hand a start on to the next iteration.
absl::Status CheckIsAwaited(const Instruction* start) {
  if (start->num_uses() > 0 || start->is_root()) return absl::OkStatus();
  return InvalidArgument("nothing awaits it");
}

// `step` continues or finishes the operation of its first operand.
absl::Status CheckIsOnlySuccessor(const Instruction* step) {
  const Instruction* start = step->operand(0);
  // What came through a tuple or a loop may stand for several operations.
  if (IsPlumbing(start->opcode())) return absl::OkStatus();
  for (const Instruction* user : start->users()) {
    const bool is_step = user->is(step->opcode()) ||
                         user->is(Opcode::kAsyncUpdate) ||
                         user->is(Opcode::kAsyncDone);
    if (is_step && user != step && user->operand(0) == start)
      return InvalidArgument(start->name(), " is also awaited by ",
                             user->name());
  }
  return absl::OkStatus();
}

absl::Status CheckInstruction(const Instruction* instruction,
                              verify_internal::DeviceChecker& devices) {
  if (!instruction->sharding().empty())
    HLOPIPE_RETURN_IF_ERROR(devices.CheckSharding(instruction));
  if (instruction->properties().Has(Field::kOriginalValue))
    HLOPIPE_RETURN_IF_ERROR(CheckOrigin(instruction));
  // As in VerifyModule, an unknown field may change what the rest means.
  if (instruction->properties().Has(Field::kUnknownFields))
    return absl::OkStatus();
  const Opcode opcode = instruction->opcode();
  if (ContinuesAsync(opcode))
    HLOPIPE_RETURN_IF_ERROR(CheckIsOnlySuccessor(instruction));
  if (StartsAsync(opcode) || opcode == Opcode::kAsyncUpdate)
    HLOPIPE_RETURN_IF_ERROR(CheckIsAwaited(instruction));
  switch (opcode) {
    case Opcode::kParameter:
      return CheckReplication(instruction);
    case Opcode::kCollectivePermute:
    case Opcode::kCollectivePermuteStart:
      return devices.CheckPermute(instruction);
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
    case Opcode::kAllToAll:
    case Opcode::kRaggedAllToAll:
    case Opcode::kReduceScatter:
      return devices.CheckCollective(instruction);
    case Opcode::kFusion:
      HLOPIPE_RETURN_IF_ERROR(CheckFusionBody(instruction->callee()));
      [[fallthrough]];
    case Opcode::kCustomCall:
      return verify_internal::CheckOperandAliases(instruction);
    default:
      return absl::OkStatus();
  }
}

}  // namespace

absl::Status CheckXlaConstraints(const Module& module) {
  HLOPIPE_RETURN_IF_ERROR(verify_internal::CheckEntryAliases(module));
  verify_internal::DeviceChecker devices(module.config());
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      const absl::Status status = CheckInstruction(instruction, devices);
      if (status.ok()) continue;
      return AtInstruction(
          WithContext(status, absl::StrCat(Name(instruction->opcode()), " '",
                                           instruction->name(), "'")),
          instruction);
    }
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
