// Exchanges of data among devices. Those that are only started are in
// transfer_forms.cc.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/participants.h"

namespace hlopipe::stablehlo_internal {
namespace {

void ReadCollective(OpImport& op) {
  ReadParticipants(op);
  op.Emit();
}

// One reducer serves all the operands.
void ReadReduction(OpImport& op) {
  ReadParticipants(op);
  XlaOpList operands;
  for (size_t i = 0; i < op.num_operands(); ++i)
    operands.push_back(op.Promoted(i, 0));
  op.Emit(operands);
}

void ReadCrossReplicaSum(OpImport& op) {
  ReadParticipants(op);
  const XlaOp operand = op.Operand(0);
  op.AddCallee(op.builder()->ScalarComputation(Opcode::kAdd, operand.type()));
  op.Emit();
}

absl::Status WriteCollective(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WriteParticipants(op));
  return op.Emit();
}

absl::Status WriteUnaryCollective(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WriteParticipants(op));
  return op.EmitForEach(op.AllOperandLeaves());
}

// --- All-to-all.

absl::StatusOr<ReplicaGroups> OneGroup(Context& context, int64_t size) {
  HLOPIPE_ASSIGN_OR_RETURN(DeviceList all, DeviceList::Iota({size}));
  return ReplicaGroups::Iota(context, 1, size, std::move(all));
}

// HLO leaves the pieces along the dimension that it split. This moves them.
XlaOp Reassembled(XlaOp exchanged, int64_t split, int64_t concat,
                  int64_t count) {
  if (split == concat) return exchanged;
  DimVector sizes(exchanged.dims().begin(), exchanged.dims().end());
  sizes[split] /= count;
  DimVector apart = sizes;
  apart.insert(apart.begin() + split, count);
  DimVector order = OtherDims(std::ssize(apart), {split});
  order.insert(order.begin() + concat, split);
  if (__builtin_mul_overflow(sizes[concat], count, &sizes[concat]))
    sizes[concat] = -1;  // The reshape fails.
  return Reshape(Transpose(Reshape(exchanged, apart), order), sizes);
}

void ReadAllToAll(OpImport& op) {
  ReadParticipants(op);
  // Only MHLO's exchanges whole arrays.
  if (op.Find("split_dimension") == nullptr) return op.Emit();
  const int64_t split = op.Int("split_dimension"),
                concat = op.Int("concat_dimension"),
                count = op.Int("split_count");
  op.Set(field::kDimensions, {split});
  XlaOpList results;
  for (const XlaOp operand : op.Operands()) {
    if (std::min(split, concat) < 0 ||
        std::max(split, concat) >= operand.rank() || count < 1 ||
        (operand.dim(split) % count != 0 &&
         operand.dim(split) != kUnboundedSize))
      return op.Refuse("cannot split ", operand.shape(), " as it says");
    const XlaOp exchanged = op.Add({operand}, {});
    if (!op.ok()) return;
    results.push_back(Reassembled(exchanged, split, concat, count));
  }
  op.DefineEach(results);
}

// XLA reads it only if its groups are listed.
absl::Status WriteAllToAll(OpExport& op) {
  ReplicaGroups groups = op.Get(field::kReplicaGroups);
  if (groups.empty()) {
    const ModuleConfig& config = op.exporter().module().config();
    HLOPIPE_ASSIGN_OR_RETURN(
        groups, OneGroup(op.shape().context(), op.Has(Field::kChannelId)
                                                   ? config.num_partitions
                                                   : config.replica_count));
  }
  if (const Dims dimensions = op.hlo()->dimensions(); dimensions.empty()) {
    if (op.hlo()->num_operands() == 1) return NoForm("a tuple of one array");
    op.SetOp("mhlo.all_to_all");
  } else {
    const int64_t size = op.hlo()->operand(0)->shape().dim(dimensions[0]);
    const int64_t count = groups.group_size(0);
    if (count == 0 || (size != kUnboundedSize && size % count != 0))
      return NoForm("splitting ", size, " elements among ", count, " devices");
    op.SetInt("split_dimension", dimensions[0]);
    op.SetInt("concat_dimension", dimensions[0]);
    op.SetInt("split_count", count);
  }
  HLOPIPE_RETURN_IF_ERROR(WriteParticipants(op, groups));
  return op.Emit();
}

// XLA knows this custom call, and refuses other attributes on it than its own.
// So what is carried is among those of its config.
void ReadRaggedAllToAll(OpImport& op) {
  op.ReadCarriedFrom(op.attributes());
  op.Set(field::kReplicaGroups, ReadGroups(op, op.Find("replica_groups")));
  if (const int64_t id = op.Int("channel_id", 0); id > 0)
    op.Set(field::kChannelId, id);
  op.Emit();
}

absl::Status WriteRaggedAllToAll(OpExport& op) {
  AttributeWriter& make = op.make();
  HLOPIPE_ASSIGN_OR_RETURN(const Attr groups,
                           WriteGroups(op, op.Get(field::kReplicaGroups)));
  const int64_t channel = op.Get(field::kChannelId);
  if (channel == 0) op.Carry(Field::kChannelId);
  AttributeList attributes = op.TakeAttributes();
  AttributeList config(
      {{"replica_groups", groups},
       {"channel_id", make.Int(std::max<int64_t>(channel, 0))}});
  const mir::Type* type = op.TypeOf(op.shape());
  op.AddCarried({type}, config);
  if (op.shape().type() != op.hlo()->operand(1)->type())
    config.Set(carried::kShape, make.ShapeText(op.shape()));
  attributes.Set("call_target_name", make.String(op.op()));
  attributes.Set("api_version", make.Int32(kTypedFfi));
  attributes.Set(kBackendConfig, make.Dictionary(config.span()));
  return op.DefineWhole(op.exporter()
                            .Create(op.hlo(), "stablehlo.custom_call",
                                    op.AllOperands(), {type}, attributes)
                            ->result());
}

// --- Permutes.

void ReadPermute(OpImport& op) {
  ReadChannel(op);
  const Shape shape = op.carried_shape();
  if (!shape || !shape.is_tuple()) return op.Emit();
  if (shape.elements().size() < 2)
    return op.Emit({op.Pack(op.Operands(), shape)});
  op.Emit(op.plumbing().Pack(op.builder(), op.Operands(), shape.elements()));
}

absl::Status WritePermute(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WritePermuteChannel(op));
  return op.EmitForEach(op.AllOperandLeaves());
}

void ReadCollectiveReduce(OpImport& op) {
  op.Fail(Unimplemented("HLO has no form for a reduction to one device"));
}

using enum Opcode;

// clang-format off
constexpr Form kForms[] = {
    {kAllGather, "stablehlo.all_gather", {kGatheredDimension}, ReadCollective,
     WriteCollective},
    {kAllReduce, "stablehlo.all_reduce", {}, ReadReduction, WriteCollective},
    {kAllReduce, "stablehlo.cross-replica-sum", {}, ReadCrossReplicaSum, nullptr},
    {kAllToAll, "stablehlo.all_to_all", {}, ReadAllToAll, WriteAllToAll},
    {kCollectiveBroadcast, "stablehlo.collective_broadcast",
     {{"has_dynamic_root", Field::kHasDynamicRoot, FieldAttribute::kUnit}},
     ReadCollective, WriteUnaryCollective},
    {kCollectivePermute, "stablehlo.collective_permute", {kSourceTargetPairs},
     ReadPermute, WritePermute},
    {kPartitionId, "stablehlo.partition_id"},
    {kRaggedAllToAll, kRaggedAllToAllTarget, {}, ReadRaggedAllToAll,
     WriteRaggedAllToAll},
    {kReduceScatter, "stablehlo.reduce_scatter",
     {{"scatter_dimension", Field::kDimensions, FieldAttribute::kOnlyItem}},
     ReadReduction, WriteUnaryCollective},
    {kReplicaId, "stablehlo.replica_id"},
    SpelledOut("stablehlo.collective_reduce", ReadCollectiveReduce),
};
// clang-format on

}  // namespace

absl::Span<const Form> CollectiveForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
