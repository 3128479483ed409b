// Ops that combine the values of several replicas. The module gets as many
// replicas as their groups name.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/field.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// The second input has a row for each group.
absl::StatusOr<ReplicaGroups> ReadGroups(const KernelContext& ctx) {
  const XlaOp assignment = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(assignment, 2, "group_assignment"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector ids, ctx.ConstantInts(1));
  DimVector sorted = ids;
  std::ranges::sort(sorted);
  if (ids.empty() || sorted != Sequence(ids.size()))
    return InvalidArgument("group_assignment must name each replica once");
  ReplicaGroups::Lists lists;
  for (auto row = ids.begin(); row != ids.end(); row += assignment.dim(1))
    lists.emplace_back(row, row + assignment.dim(1));
  return ReplicaGroups::Of(ctx.builder()->context(), std::move(lists));
}

struct Reduction {
  ReplicaGroups groups;
  std::string_view name;  // Add, Mul, Min, Max or Mean.
  bool divides = false;
};

// Combines the first input. `fields` has what the opcode needs besides groups.
absl::Status ReturnReduced(const KernelContext& ctx, Opcode opcode,
                           const Reduction& reduction, PropertiesBuilder fields,
                           Shape result) {
  XlaBuilder* builder = ctx.builder();
  const ReplicaGroups groups = reduction.groups;
  int64_t& replicas = builder->module().mutable_config().replica_count;
  if (replicas > 1 && replicas != groups.device_count()) {
    return InvalidArgument("it has ", groups.device_count(),
                           " replicas, and an earlier node ", replicas);
  }
  replicas = groups.device_count();
  const Opcode combine = reduction.name == "Mul"   ? Opcode::kMultiply
                         : reduction.name == "Min" ? Opcode::kMinimum
                         : reduction.name == "Max" ? Opcode::kMaximum
                                                   : Opcode::kAdd;
  const XlaComputation reducer =
      builder->ScalarComputation(combine, result.type());
  const XlaOp total = builder->AddInstruction(
      opcode, {ctx.Input(0)}, fields.Set(field::kReplicaGroups, groups).Build(),
      result, {&reducer});
  return ctx.Return(
      reduction.divides ? total / IntLike(total, groups.group_size(0)) : total);
}

absl::StatusOr<Reduction> ReadReduction(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ReplicaGroups groups, ReadGroups(ctx));
  const auto name = ctx.Attr<std::string_view>("reduce_op");
  return Reduction{groups, name, name == "Mean"};
}

absl::Status LowerAllReduce(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Reduction reduction, ReadReduction(ctx));
  PropertiesBuilder fields(ctx.builder()->context());
  // A channel makes it span the partitions. Its number must be unique.
  if (ctx.Attr<std::string_view>("mode") == "CrossReplicaAndPartition") {
    fields.Set(field::kChannelId,
               int64_t{1} + ctx.builder()->module().instruction_id_limit());
  }
  return ReturnReduced(ctx, Opcode::kAllReduce, reduction, fields,
                       ctx.InputShape(0));
}

absl::Status LowerReduceScatter(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Reduction reduction, ReadReduction(ctx));
  const Shape shape = ctx.InputShape(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(ctx, 2, shape.rank()));
  const int64_t parts = reduction.groups.group_size(0);
  if (shape.dim(axis) % parts != 0) {
    return InvalidArgument("cannot scatter dimension ", axis, " of ", shape,
                           " over ", parts, " replicas");
  }
  DimVector dims(shape.dims().begin(), shape.dims().end());
  dims[axis] /= parts;
  return ReturnReduced(ctx, Opcode::kReduceScatter, reduction,
                       PropertiesBuilder(ctx.builder()->context())
                           .Set(field::kDimensions, {axis}),
                       shape.WithDims(dims));
}

// As in TensorFlow's bridge, the group is all of the replicas.
absl::Status LowerCollectiveReduce(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t size, ctx.ConstantInt(1));
  if (size < 1) return InvalidArgument("group_size is ", size);
  Context& context = ctx.builder()->context();
  HLOPIPE_ASSIGN_OR_RETURN(DeviceList all, DeviceList::Iota({size}));
  HLOPIPE_ASSIGN_OR_RETURN(
      const ReplicaGroups groups,
      ReplicaGroups::Iota(context, 1, size, std::move(all)));
  return ReturnReduced(ctx, Opcode::kAllReduce,
                       {groups, ctx.Attr<std::string_view>("merge_op"),
                        ctx.Attr<std::string_view>("final_op") == "Div"},
                       PropertiesBuilder(context), ctx.InputShape(0));
}

}  // namespace

void AddCollectiveKernels(KernelRegistry& kernels) {
  kernels.Add("CollectiveReduceV2", LowerCollectiveReduce);
  kernels.Add("XlaAllReduce", LowerAllReduce);
  kernels.Add("XlaReduceScatter", LowerReduceScatter);
  kernels.Add("XlaReplicaId", [](KernelContext& ctx) {
    return ReturnRounded(ctx, ReplicaId(ctx.builder()));
  });
}

}  // namespace hlopipe::kernels
