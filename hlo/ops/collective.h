// The view of an exchange of data among devices, or of its start; see view.h.

#ifndef HLOPIPE_HLO_OPS_COLLECTIVE_H_
#define HLOPIPE_HLO_OPS_COLLECTIVE_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/view.h"

namespace hlopipe {

class CollectiveView : public InstructionView {
 public:
  // What the numbers in its groups or pairs stand for.
  enum class Ids : uint8_t {
    kReplicas,    // In each partition, those replicas meet.
    kPartitions,  // In each replica, those partitions meet.
    kReplicasWithAllPartitions,
    kDevices,  // Each is replica * num_partitions + partition.
  };

  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) {
    return IsCollective(opcode) && !FinishesAsync(opcode) &&
           opcode != Opcode::kPartitionId && opcode != Opcode::kReplicaId;
  }

  // The opcode, or for a start that of the whole operation: kAllReduce for an
  // all-reduce-start.
  Opcode kind() const;
  // The operands that it sends. Any that follow order it, or say from where and
  // to where.
  absl::Span<Instruction* const> data() const;
  // What the operation yields once it is done.
  Shape result_shape() const;
  // Along which it gathers, scatters or splits, if it does.
  std::optional<int64_t> dimension() const;

  Ids ids() const;
  // Who meets whom. A collective-permute has source_target_pairs instead.
  ReplicaGroups groups() const {
    return instruction()->Get(field::kReplicaGroups);
  }
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_COLLECTIVE_H_
