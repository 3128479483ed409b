#include "passes/compare/operations.h"

#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/hash/hash.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/shardy/names.h"

namespace hlopipe::internal {
namespace {

using enum Opcode;

Opcode FamilyOf(Opcode opcode) {
  switch (opcode) {
    case kBitcast:
    case kTranspose:
      return kReshape;
    case kAllGatherStart:
      return kAllGather;
    case kAllReduceStart:
      return kAllReduce;
    case kCollectivePermuteStart:
      return kCollectivePermute;
    case kCopyStart:
      return kCopy;
    default:
      return opcode;
  }
}

// JAX writes such a reduction for each dimension of size 1 that a gradient
// drops.
bool ReducesNothing(const Instruction* reduce) {
  return reduce->shape().is_array() &&
         reduce->shape().element_count() ==
             reduce->operand(0)->shape().element_count();
}

bool IsDeviceId(Opcode opcode) {
  return opcode == kPartitionId || opcode == kReplicaId;
}

}  // namespace

uint64_t KindOf(const Instruction* instruction) {
  const Opcode family = FamilyOf(instruction->opcode());
  switch (family) {
    case kReduce:
      return absl::HashOf(ReducesNothing(instruction) ? kReshape : kReduce);
    case kCustomCall:
      return absl::HashOf(family, instruction->Get(field::kCustomCallTarget));
    case kParameter:
      return absl::HashOf(family, instruction->Get(field::kParameterNumber));
    case kGetTupleElement:
      return absl::HashOf(family, instruction->Get(field::kTupleIndex));
    default:
      return absl::HashOf(family);
  }
}

bool HasLanes(const Instruction* instruction) {
  if (instruction->num_operands() < 2) return false;
  const Opcode family = FamilyOf(instruction->opcode());
  // The further operands of a permute may say where it writes in place.
  if (family == kCollectivePermute)
    return instruction->Get(field::kPermuteSliceSizes) == nullptr;
  return family == kAllGather || family == kAllReduce ||
         family == kReduceScatter;
}

bool IsMarker(const Instruction* instruction) {
  constexpr std::string_view kTargets[] = {
      shardy::kConstraintTarget, shardy::kToShardTarget, shardy::kToFullTarget,
      shardy::kResultTarget,     shardy::kGroupTarget,   shardy::kBarrierTarget,
      shardy::kToLocalTarget,    shardy::kToGlobalTarget};
  if (instruction->num_operands() == 0) return false;
  if (!instruction->is(kCustomCall))
    return ForwardsOperand(instruction->opcode()) && !instruction->is(kCopy);
  return absl::c_linear_search(kTargets,
                               instruction->Get(field::kCustomCallTarget));
}

bool IsGlue(const Instruction* instruction) {
  const Opcode family = FamilyOf(instruction->opcode());
  return family == kReshape || family == kBroadcast || family == kCopy ||
         family == kConvert || ContinuesAsync(family);
}

bool IsHeavy(const Instruction* instruction) {
  constexpr Opcode kOthers[] = {kCholesky, kCustomCall, kFft,
                                kGather,   kRecv,       kRngBitGenerator,
                                kSend,     kTopK,       kTriangularSolve};
  const Opcode opcode = instruction->opcode();
  return IsProduct(opcode) || !instruction->callees().empty() ||
         (IsCollective(opcode) && !IsDeviceId(opcode)) ||
         absl::c_linear_search(kOthers, opcode);
}

bool IsRepeatable(const Instruction* instruction) {
  if (instruction->is(kConstant)) return instruction->literal() != nullptr;
  return !instruction->has_own_side_effect() &&
         !CallsOnArrays(instruction->opcode());
}

}  // namespace hlopipe::internal
