// Emits exchanges among the partitions of each replica.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_COLLECTIVES_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_COLLECTIVES_H_

#include <cstdint>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

// Each gets a channel of its own, from `first_channel` on.
class Collectives {
 public:
  Collectives(Rewriter& rewriter, Splits& splits, int64_t first_channel)
      : rewriter_(rewriter), splits_(splits), next_channel_(first_channel) {}

  Instruction* AllGather(Instruction* array, int64_t dim, const Line& line);
  // A device gets the part of `dim` that has its coordinate from each other.
  Instruction* AllToAll(Instruction* array, int64_t dim, const Line& line);
  // `combine` is a binary opcode.
  Instruction* AllReduce(Instruction* array, const Line& line, Opcode combine);
  Instruction* ReduceScatter(Instruction* array, int64_t dim, const Line& line,
                             Opcode combine);
  // `pairs` are a source and a target, and so on.
  Instruction* Permute(Instruction* array, Dims pairs);
  // `targets` has a coordinate for each coordinate, or -1 if that sends
  // nothing.
  Instruction* PermuteAlong(Instruction* array, const Line& line, Dims targets);

  // Shared among the roots that have the same hints.
  Computation* Reducer(Opcode combine, ElementType type);

 private:
  PropertiesBuilder NewChannel();
  PropertiesBuilder WithGlobalGroups(const Line& line);
  ReplicaGroups InEachReplica(ReplicaGroups groups) const;

  Rewriter& rewriter_;
  Splits& splits_;
  int64_t next_channel_;
  absl::flat_hash_map<std::tuple<Axes, int32_t>, ReplicaGroups> global_groups_;
  absl::flat_hash_map<
      std::tuple<Opcode, ElementType, AttributeSet, const char*>, Computation*>
      reducers_;
};

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_COLLECTIVES_H_
