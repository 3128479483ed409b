// Dots and convolution.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

// Checks what all products share, and gives the element type of the result.
absl::StatusOr<ElementType> ProductType(const Operation& op) {
  const size_t precisions = op.Get(field::kOperandPrecision).size();
  if (precisions == 1 || precisions > op.num_operands())
    return InvalidArgument(
        "operand_precision must have one entry for each operand, but has ",
        precisions);
  const Shape rhs = op.operand(1);
  if (!op.is_declared())
    return WiderType(op.operand(0).type(),
                     (rhs.is_tuple() ? rhs.element(0) : rhs).type());
  HLOPIPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  return declared.type();
}

absl::Status ExpectPaired(const Operation& op, std::string_view kind, Dims lhs,
                          Dims rhs) {
  if (DimsMatch(Pick(op.operand(0).dims(), lhs),
                Pick(op.operand(1).dims(), rhs)))
    return absl::OkStatus();
  return op.BlameAgainst(
      1,
      absl::StrCat("have, in its ", kind, " dimensions ", Braced(rhs),
                   ", the sizes of dimensions ", Braced(lhs), " of"),
      0);
}

// Appends the batch and the free dimensions to `extents`. The result does not
// have those in `rhs_groups`.
ShapeOr DotShape(const Operation& op, Extents extents, Dims rhs_groups) {
  const Shape lhs = op.operand(0);
  const Shape rhs = op.operand(1);
  const Dims lhs_batch = op.Get(field::kLhsBatchDims);
  const Dims rhs_batch = op.Get(field::kRhsBatchDims);
  const Dims lhs_contracting = op.Get(field::kLhsContractingDims);
  const Dims rhs_contracting = op.Get(field::kRhsContractingDims);
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("lhs_batch_dims and lhs_contracting_dims", lhs.rank(),
                       lhs_batch, lhs_contracting));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("rhs_batch_dims and rhs_contracting_dims", rhs.rank(),
                       rhs_batch, rhs_contracting));
  HLOPIPE_RETURN_IF_ERROR(ExpectPaired(op, "batch", lhs_batch, rhs_batch));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectPaired(op, "contracting", lhs_contracting, rhs_contracting));
  for (size_t i = 0; i < lhs_batch.size(); ++i) {
    const bool rhs_is_bounded = rhs.is_dynamic_dim(rhs_batch[i]) &&
                                rhs.dim(rhs_batch[i]) != kUnboundedSize;
    extents.Add(lhs.dim(lhs_batch[i]),
                lhs.is_dynamic_dim(lhs_batch[i]) || rhs_is_bounded);
  }
  extents.AddFrom(lhs, OtherDims(lhs.rank(), lhs_batch, lhs_contracting));
  for (int64_t free : OtherDims(rhs.rank(), rhs_batch, rhs_contracting)) {
    if (!absl::c_linear_search(rhs_groups, free)) extents.AddFrom(rhs, free);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const ElementType type, ProductType(op));
  return op.Array(type, extents);
}

absl::Status CheckRhsGroups(const Operation& op, bool ragged_is_free) {
  const Dims groups = op.Get(field::kRhsGroupDims);
  if (groups.size() != (ragged_is_free ? 1 : 0))
    return InvalidArgument(
        "rhs_group_dims must name one dimension if the ragged one is neither "
        "batch nor contracting, and else none");
  for (const auto key : {field::kRhsBatchDims, field::kRhsContractingDims})
    HLOPIPE_RETURN_IF_ERROR(ExpectDimensions(
        "rhs_group_dims", op.operand(1).rank(), groups, op.Get(key)));
  if (ragged_is_free &&
      !SizesMatch(op.operand(1).dim(groups[0]), op.operand(2).dims().back()))
    return op.BlameAgainst(2, "have one size for each group of", 1);
  return absl::OkStatus();
}

// A sparse kernel is a tuple of its values and their positions in each block.
ShapeOr KernelValues(const Operation& op) {
  const Shape kernel = op.operand(1);
  if (kernel.is_array()) return kernel;
  if (op.Get(field::kSparsityConfig) == nullptr)
    return op.Blame(1, "must be an array");
  if (!kernel.is_tuple() || kernel.elements().size() != 2 ||
      !kernel.element(0).is_array() || !IsInteger(kernel.element(1).type()))
    return op.Blame(1, "must be an array, or a tuple of values and indices");
  return kernel.element(0);
}

absl::Status CheckGroupCounts(const Operation& op, Shape kernel,
                              const ConvolutionDims& dims) {
  const int64_t feature_groups = op.Get(field::kFeatureGroupCount);
  const int64_t batch_groups = op.Get(field::kBatchGroupCount);
  if (std::min(feature_groups, batch_groups) != 1)
    return InvalidArgument(
        "feature_group_count and batch_group_count must be positive, and one "
        "of them must be 1");
  const auto divides = [](int64_t groups, int64_t size) {
    return size == kUnboundedSize || size % groups == 0;
  };
  const int64_t features = op.operand(0).dim(dims.input[1]);
  const SparsityConfig& sparsity = OrDefault(op.Get(field::kSparsityConfig));
  // A sparse kernel stores one feature of each block.
  if (sparsity.rhs &&
      (sparsity.rhs->num_non_zero != 1 || sparsity.rhs->block_size == 0))
    return InvalidArgument("the sparsity of a kernel must be 1xN");
  const int64_t block = sparsity.rhs ? sparsity.rhs->block_size : 1;
  if (features != kUnboundedSize &&
      (features % feature_groups != 0 ||
       features / feature_groups % block != 0 ||
       !SizesMatch(features / feature_groups / block,
                   kernel.dim(dims.kernel[1]))))
    return op.BlameAgainst(
        1,
        absl::StrCat("have input features that, times feature_group_count=",
                     feature_groups, ", are the features of"),
        0);
  if (!divides(feature_groups * batch_groups, kernel.dim(dims.kernel[0])))
    return op.Blame(1,
                    absl::StrCat("must have output features that split into ",
                                 feature_groups * batch_groups, " groups"));
  if (!divides(batch_groups, op.operand(0).dim(dims.input[0])))
    return op.Blame(0, absl::StrCat("must have a batch that splits into ",
                                    batch_groups, " groups"));
  return absl::OkStatus();
}

}  // namespace

ShapeOr InferDot(const Operation& op) { return DotShape(op, {}, {}); }

// Each scale is a scalar, or has one element for each block of its operand.
ShapeOr InferScaledDot(const Operation& op) {
  const auto divides = [](int64_t blocks, int64_t size) {
    return SizesMatch(blocks, size) || (blocks > 0 && size % blocks == 0);
  };
  for (size_t i = 0; i < 2; ++i) {
    const Shape scale = op.operand(2 + i);
    if (scale.rank() > 0 &&
        !absl::c_equal(scale.dims(), op.operand(i).dims(), divides))
      return op.BlameAgainst(
          2 + i, "be a scalar, or have dimensions that divide those of", i);
  }
  return InferDot(op);
}

ShapeOr InferRaggedDot(const Operation& op) {
  const Dims ragged = op.Get(field::kLhsRaggedDims);
  if (ragged.size() != 1)
    return InvalidArgument("lhs_ragged_dims must name exactly one dimension");
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("lhs_ragged_dims", op.operand(0).rank(), ragged));
  const Shape sizes = op.operand(2);
  if (!IsInteger(sizes.type()))
    return op.Blame(2, "must have integer elements");
  HLOPIPE_RETURN_IF_ERROR(op.ExpectRankAtLeast(2, 1));
  const bool contracted =
      absl::c_linear_search(op.Get(field::kLhsContractingDims), ragged[0]);
  const bool batched =
      absl::c_linear_search(op.Get(field::kLhsBatchDims), ragged[0]);
  HLOPIPE_RETURN_IF_ERROR(CheckRhsGroups(op, !contracted && !batched));
  Extents leading;
  if (contracted) leading.AddFrom(sizes, sizes.rank() - 1);
  return DotShape(op, leading, op.Get(field::kRhsGroupDims));
}

ShapeOr InferConvolution(const Operation& op) {
  const Shape input = op.operand(0);
  HLOPIPE_RETURN_IF_ERROR(op.ExpectArrays(1));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape kernel, KernelValues(op));
  const ConvolutionDims dims = op.Get(field::kDimLabels);
  const absl::Span<const WindowDim> window = op.Get(field::kWindow);
  HLOPIPE_RETURN_IF_ERROR(op.ExpectRankAtLeast(0, 2));
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectOnePerDimension("dim_labels", dims.input.size(), 0));
  if (kernel.rank() != input.rank())
    return op.BlameAgainst(1, "have the rank of", 0);
  for (Dims labels : {dims.input, dims.kernel, dims.output})
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDimensions("dim_labels", input.rank(), labels));
  if (window.size() + 2 != dims.input.size())
    return InvalidArgument("window must have one entry for each of the ",
                           input.rank() - 2, " spatial dimensions, but has ",
                           window.size());
  HLOPIPE_RETURN_IF_ERROR(CheckGroupCounts(op, kernel, dims));

  Extents extents(input);
  const int64_t batch = input.dim(dims.input[0]);
  extents.Set(
      dims.output[0],
      batch == kUnboundedSize ? batch : batch / op.Get(field::kBatchGroupCount),
      input.is_dynamic_dim(dims.input[0]));
  extents.Set(dims.output[1], kernel.dim(dims.kernel[0]),
              kernel.is_dynamic_dim(dims.kernel[0]));
  for (size_t i = 2; i < dims.input.size(); ++i) {
    if (!SizesMatch(kernel.dim(dims.kernel[i]), window[i - 2].size))
      return op.Blame(
          1, absl::StrCat("must have the window's size ", window[i - 2].size,
                          " in spatial dimension ", i - 2));
    HLOPIPE_ASSIGN_OR_RETURN(
        const int64_t size,
        WindowedSize(window[i - 2], input.dim(dims.input[i])));
    extents.Set(dims.output[i], size, input.is_dynamic_dim(dims.input[i]));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const ElementType type, ProductType(op));
  return op.Array(type, extents);
}

}  // namespace hlopipe::verify_internal
