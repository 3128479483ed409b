// Ops that compute shapes and indices. Where the values of an input decide the
// shape of a result, these kernels take constants, and size rules the rest.

#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// The most elements that a result computed here may have.
constexpr int64_t kMaxComputedElements = 1 << 24;

void SetInts(const KernelContext& ctx, int output, Dims values) {
  ctx.SetOutput(output,
                IntVector(ctx.builder(), ctx.OutputType(output), values));
}

absl::Status LowerBroadcastArgs(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector a, SizesInput(ctx, 0, "s0"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector b, SizesInput(ctx, 1, "s1"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, BroadcastDims(a, b));
  SetInts(ctx, 0, dims);
  return absl::OkStatus();
}

// For each operand, the dimensions that its gradient is summed over.
absl::Status LowerBroadcastGradientArgs(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector a, SizesInput(ctx, 0, "s0"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector b, SizesInput(ctx, 1, "s1"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, BroadcastDims(a, b));
  for (const int i : {0, 1}) {
    const Dims own = i == 0 ? a : b;
    const int64_t missing = dims.size() - own.size();
    DimVector summed;
    for (int64_t d = 0; a != b && d < dims.size(); ++d) {
      if (d < missing || own[d - missing] == 1) summed.push_back(d);
    }
    SetInts(ctx, i, summed);
  }
  return absl::OkStatus();
}

absl::Status LowerConcatOffset(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector first, SizesInput(ctx, 1, "shape"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(ctx, 0, first.size()));
  DimVector offset(first.size());
  for (int i = 0; i < ctx.num_outputs(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims,
                             SizesInput(ctx, 1 + i, "shape"));
    if (dims.size() == first.size()) first[axis] = dims[axis];
    if (dims != first || offset[axis] > kMaxElementCount) {
      return InvalidArgument("shape ", i, ", [", absl::StrJoin(dims, ","),
                             "], cannot be joined to the others along axis ",
                             axis);
    }
    SetInts(ctx, i, offset);
    offset[axis] += dims[axis];
  }
  return absl::OkStatus();
}

absl::Status LowerUnravelIndex(KernelContext& ctx) {
  XlaOp rest = ctx.Input(0);
  const XlaOp dims = ctx.Input(1);
  if (rest.rank() > 1) return ExpectRank(rest, 1, "indices");
  if (dims.rank() != 1 || dims.dim(0) == 0 || dims.dim(0) > kMaxRank) {
    return InvalidArgument("dims must be a vector of 1 to ", kMaxRank,
                           " sizes, not ", dims.shape());
  }
  std::vector<XlaOp> parts = ScalarsOf(dims);
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    const XlaOp size = *part;
    *part = Broadcast(rest % size, {1});
    rest = rest / size;
  }
  return ctx.Return(ConcatInDim(ctx.builder(), parts, 0));
}

absl::StatusOr<DimVector> IntegerList(const KernelContext& ctx, int i) {
  const XlaOp list = ctx.Input(i);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(list, 1, "a list"));
  return ctx.ConstantInts(i);
}

absl::Status LowerListDiff(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector all, IntegerList(ctx, 0));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector others, IntegerList(ctx, 1));
  const absl::flat_hash_set<int64_t> removed(others.begin(), others.end());
  DimVector places;
  for (int64_t i = 0; i < all.size(); ++i) {
    if (!removed.contains(all[i])) places.push_back(i);
  }
  SetInts(ctx, 0, Pick(all, places));
  SetInts(ctx, 1, places);
  return absl::OkStatus();
}

absl::Status LowerUnique(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector all, IntegerList(ctx, 0));
  absl::flat_hash_map<int64_t, int64_t> place_of;
  DimVector unique, places;
  for (const int64_t value : all) {
    const auto [entry, is_new] = place_of.try_emplace(value, unique.size());
    if (is_new) unique.push_back(value);
    places.push_back(entry->second);
  }
  SetInts(ctx, 0, unique);
  SetInts(ctx, 1, places);
  return absl::OkStatus();
}

absl::Status LowerWhere(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Literal mask, ctx.ConstantInput(0));
  // This also charges the elements to the lowering's budget.
  HLOPIPE_RETURN_IF_ERROR(ctx.ConstantInts(0).status());
  DimVector found;
  DimVector place(mask.rank());
  int64_t count = 0;
  for (int64_t i = 0; i < mask.element_count(); ++i) {
    if (mask.GetComplex(i) != 0.0) {
      found.insert(found.end(), place.begin(), place.end());
      ++count;
      if (found.size() > kMaxComputedElements)
        return ResourceExhausted("the result is too large");
    }
    for (int64_t d = mask.rank() - 1; d >= 0 && ++place[d] == mask.dims()[d];
         --d)
      place[d] = 0;
  }
  return ctx.Return(ConstantLiteral(
      ctx.builder(), Literal::Array<int64_t>({count, mask.rank()}, found)));
}

absl::Status LowerDynamicPartition(KernelContext& ctx) {
  const XlaOp data = ctx.Input(0);
  const Dims labelled = ctx.InputShape(1).dims();
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(data, labelled.size(), "data"));
  const Dims row = data.dims().subspan(labelled.size());
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(data, JoinDims({labelled, row}), "data"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector labels, ctx.ConstantInts(1));
  std::vector<DimVector> members(ctx.num_outputs());
  for (int64_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0 || labels[i] >= ctx.num_outputs())
      return InvalidArgument("there is no partition ", labels[i]);
    members[labels[i]].push_back(i);
  }
  const XlaOp rows = Reshape(data, JoinDims({{std::ssize(labels)}, row}));
  for (int i = 0; i < ctx.num_outputs(); ++i) {
    const XlaOp picked =
        IntVector(ctx.builder(), ElementType::kS32, members[i]);
    ctx.SetOutput(i, GatherAlong(rows, picked, 0));
  }
  return absl::OkStatus();
}

}  // namespace

void AddIndexKernels(KernelRegistry& kernels) {
  kernels.Add("BroadcastArgs", LowerBroadcastArgs);
  kernels.Add("BroadcastGradientArgs", LowerBroadcastGradientArgs);
  kernels.Add("ConcatOffset", LowerConcatOffset);
  kernels.Add("DynamicPartition", LowerDynamicPartition);
  kernels.Add("ListDiff", LowerListDiff);
  kernels.Add("Unique", LowerUnique);
  kernels.Add("UnravelIndex", LowerUnravelIndex);
  kernels.Add("Where", LowerWhere);
}

}  // namespace hlopipe::kernels
