#include "compiler/tf2xla/kernels/array_operands.h"

#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::StatusOr<DimVector> NonNegativeInts(const KernelContext& ctx, int i,
                                          std::string_view what) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector values, ctx.ConstantInts(i));
  for (const int64_t value : values) {
    if (value < 0)
      return InvalidArgument(what, " must not be negative, but has ", value);
    if (value > kMaxElementCount)
      return InvalidArgument(what, " is too large: ", value);
  }
  return values;
}

}  // namespace

absl::StatusOr<DimVector> SizesInput(const KernelContext& ctx, int i,
                                     std::string_view what) {
  const Shape shape = ctx.InputShape(i);
  if (shape.rank() > 1 || shape.element_count() > kMaxRank) {
    return InvalidArgument(what, " must be a vector of at most ", kMaxRank,
                           " sizes, not ", shape);
  }
  return NonNegativeInts(ctx, i, what);
}

absl::StatusOr<PaddingConfig> PaddingInput(const KernelContext& ctx, int i,
                                           int64_t rank,
                                           std::string_view what) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(i), {rank, 2}, what));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector amounts,
                           NonNegativeInts(ctx, i, what));
  PaddingConfig padding;
  for (int64_t d = 0; d < rank; ++d)
    padding.push_back({amounts[2 * d], amounts[2 * d + 1]});
  return padding;
}

absl::StatusOr<int64_t> AxisInput(const KernelContext& ctx, int i,
                                  int64_t rank) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, ctx.ConstantInt(i));
  return CanonicalAxis(axis, rank);
}

XlaOp IntVector(XlaBuilder* builder, ElementType type, Dims values) {
  Literal literal = Literal::Uninitialized(type, {std::ssize(values)});
  for (int64_t i = 0; i < std::ssize(values); ++i) literal.SetInt(i, values[i]);
  return ConstantLiteral(builder, literal);
}

std::vector<XlaOp> ScalarsOf(XlaOp vector) {
  std::vector<XlaOp> scalars;
  for (int64_t i = 0; i < vector.dim(0); ++i)
    scalars.push_back(SliceAt(vector, 0, i));
  return scalars;
}

}  // namespace hlopipe::kernels
