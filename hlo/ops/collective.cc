#include "hlo/ops/collective.h"

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "hlo/ops/ordering_operand.h"

namespace hlopipe {

using enum Opcode;

Opcode CollectiveView::kind() const {
  switch (instruction()->opcode()) {
    case kAllGatherStart:
      return kAllGather;
    case kAllReduceStart:
      return kAllReduce;
    case kCollectivePermuteStart:
      return kCollectivePermute;
    default:
      return instruction()->opcode();
  }
}

absl::Span<Instruction* const> CollectiveView::data() const {
  absl::Span<Instruction* const> operands = instruction()->operands();
  // These two write parts of their first operand into their second.
  if (kind() == kRaggedAllToAll ||
      instruction()->properties().Has(Field::kPermuteSliceSizes))
    return operands.first(1);
  if (HasOrderingOperand(instruction()->spec()) ||
      instruction()->Get(field::kHasDynamicRoot))
    operands.remove_suffix(1);
  return operands;
}

Shape CollectiveView::result_shape() const {
  const Shape shape = instruction()->shape();
  // A start that cannot work in place holds its operands beside its results.
  return StartsAsync(instruction()->opcode()) && kind() != kAllReduce
             ? shape.element(1)
             : shape;
}

std::optional<int64_t> CollectiveView::dimension() const {
  const Dims dimensions = instruction()->dimensions();
  if (dimensions.empty()) return std::nullopt;
  return dimensions[0];
}

CollectiveView::Ids CollectiveView::ids() const {
  if (instruction()->Get(field::kUseGlobalDeviceIds)) return Ids::kDevices;
  if (instruction()->Get(field::kChannelId) < 0) return Ids::kReplicas;
  // Only those that could have asked for global ids span both.
  return kind() == kAllGather || Accumulates(kind())
             ? Ids::kReplicasWithAllPartitions
             : Ids::kPartitions;
}

}  // namespace hlopipe
