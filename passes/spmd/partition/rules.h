// The rules, by their files. Each returns what stands for `step.old` on one
// device, in the splits that are wanted, or null if it has failed.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_RULES_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_RULES_H_

#include <cstdint>
#include <optional>

#include "hlo/ir/instruction.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/partition/step.h"

namespace hlopipe::spmd::partition {

// mapped.cc: what the dimension map alone decides, and what reads no elements.
Instruction* PartitionByMap(Step& step);
Instruction* PartitionConstant(Step& step);
Instruction* PartitionIota(Step& step);
Instruction* PartitionPartitionId(Step& step);
Instruction* PartitionDimensionSize(Step& step);
// Whether zeros can mask the operands of `instruction`, and its terms be
// summed.
bool CanSumTerms(const Instruction* instruction);

// structure.cc: tuples, control flow, annotations and manual regions.
Instruction* PartitionTuple(Step& step);
Instruction* PartitionGetTupleElement(Step& step);
Instruction* PartitionCaller(Step& step);
Instruction* PartitionForwarding(Step& step);
Instruction* PartitionConstraint(Step& step);
Instruction* EnterManualRegion(Step& step);
Instruction* LeaveManualRegion(Step& step);

// effects.cc
bool MustRunOnce(const Step& step, const Instruction* instruction);
Instruction* RunOnce(Step& step);

// movement.cc: elements go to places that are known beforehand.
Instruction* PartitionConcatenate(Step& step);
Instruction* PartitionPad(Step& step);
Instruction* PartitionReshape(Step& step);
Instruction* PartitionReverse(Step& step);
Instruction* PartitionSlice(Step& step);

// dynamic_slices.cc
Instruction* PartitionDynamicSlice(Step& step);
Instruction* PartitionDynamicUpdateSlice(Step& step);
// `size` elements along the cut `dim`, from the index `start` of the whole on,
// as terms: a device has those that lie in its piece, and zeros for the others.
Instruction* TakeOwnPart(Step& step, const Piece& piece, int64_t dim,
                         Instruction* start, int64_t size);
// Integers of any type as indices, clamped to 0 .. `highest`.
Instruction* ClampIndices(Step& step, Instruction* indices, int64_t highest);

// gather_scatter.cc
Instruction* PartitionGather(Step& step);
Instruction* PartitionScatter(Step& step);

// reductions.cc
Instruction* PartitionReduce(Step& step);
Instruction* PartitionTopK(Step& step);
// The one binary opcode that the last callee of `instruction` is, if that has
// an identity and all types agree.
std::optional<Opcode> SimpleReducerOf(const Instruction* instruction);

// windows.cc
Instruction* PartitionConvolution(Step& step);
Instruction* PartitionReduceWindow(Step& step);
Instruction* PartitionSelectAndScatter(Step& step);

// batch_norm.cc
Instruction* PartitionBatchNorm(Step& step);

// random_bits.cc
Instruction* PartitionRandomBits(Step& step);

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_RULES_H_
