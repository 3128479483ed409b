// Operations that make arrays, or rearrange their elements.

#include <cstddef>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/reshape_groups.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

bool IsUnbounded(Shape array) {
  return absl::c_linear_search(array.dims(), kUnboundedSize);
}

// The declared array, which holds elements of operand 0.
ShapeOr DeclaredRearrangement(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, op.DeclaredArray());
  if (!TypesMatch(result.type(), op.operand(0).type(), Types::kAnyPrecision))
    return op.Blame(
        0, absl::StrCat("must have the element type of the result ", result));
  return result;
}

// `result`, with those dimensions dynamic too.
Shape WithDynamicDims(const Operation& op, Shape result, Dims dims) {
  Extents extents(result);
  for (const int64_t d : dims) extents.Set(d, result.dim(d), /*dynamic=*/true);
  return op.Array(result.type(), extents);
}

// The declared array, which holds the elements of operand 0.
ShapeOr DeclaredReshape(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, DeclaredRearrangement(op));
  const Shape input = op.operand(0);
  if (input.element_count() != result.element_count() && !IsUnbounded(input) &&
      !IsUnbounded(result))
    return op.Blame(0, absl::StrCat("has ", input.element_count(),
                                    " elements, but the result ", result,
                                    " has ", result.element_count()));
  return result;
}

// Where the dynamic sizes of `input` go in a reshape to a static `result`: in
// each group to `inferred`, or else to the first dimension that is not 1.
DimVector DimsThatBecomeDynamic(Shape input, Shape result, int64_t inferred) {
  DimVector dynamic;
  for (const ReshapeGroup& group :
       ReshapeGroups(input.WithDims(input.dims()), result)) {
    if (DynamicAmong(input, group.from).empty()) continue;
    auto taker = absl::c_find(group.to, inferred);
    if (taker == group.to.end())
      taker = absl::c_find_if(group.to,
                              [&](int64_t d) { return result.dim(d) != 1; });
    if (taker != group.to.end()) dynamic.push_back(*taker);
  }
  return dynamic;
}

absl::Status ExpectSize(const Operation& op, size_t i) {
  return op.ExpectShape(i, op.Scalar(ElementType::kS32));
}

// The operands from `first` on: a scalar for each dimension of operand 0.
absl::Status ExpectStartIndices(const Operation& op, size_t first) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectOnePerDimension("the list of start indices",
                                                   op.num_operands() - first));
  for (size_t i = first; i < op.num_operands(); ++i) {
    if (!op.operand(i).is_scalar() || !IsInteger(op.operand(i).type()))
      return op.Blame(i, "must be an integer scalar");
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, first, Types::kSame));
  }
  return absl::OkStatus();
}

}  // namespace

ShapeOr InferDeclared(const Operation& op) { return op.Declared(); }
ShapeOr InferIdentity(const Operation& op) { return op.operand(0); }

ShapeOr InferConstant(const Operation& op) {
  const Literal* literal = op.Get(field::kLiteral);
  if (literal == nullptr) return op.Declared();
  if (!IsArrayType(literal->type())) return literal->GetShape(op.context());
  return op.Array(literal->type(), Extents(literal->dims()));
}

ShapeOr InferIota(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, op.DeclaredArray());
  HLOPIPE_RETURN_IF_ERROR(ExpectDimensions("iota_dimension", result.rank(),
                                           {op.Get(field::kIotaDimension)}));
  return result;
}

ShapeOr InferBroadcast(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, DeclaredRearrangement(op));
  const Shape input = op.operand(0);
  const Dims mapping = op.Get(field::kDimensions);
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectOnePerDimension("dimensions", mapping.size()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("dimensions", result.rank(), mapping));
  for (int64_t i = 0; i < input.rank(); ++i) {
    if (!SizesMatch(input.dim(i), result.dim(mapping[i])))
      return op.Blame(0, absl::StrCat("must have, in dimension ", i,
                                      ", the size of dimension ", mapping[i],
                                      " of the result ", result));
  }
  if (!input.is_dynamic() || IsUnbounded(input)) return result;
  return WithDynamicDims(
      op, result, Pick(mapping, DynamicAmong(input, Sequence(input.rank()))));
}

ShapeOr InferReshape(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, DeclaredReshape(op));
  const int64_t inferred = op.Get(field::kInferredDimension);
  if (inferred != -1)
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDimensions("inferred_dimension", result.rank(), {inferred}));
  const Shape input = op.operand(0);
  if (!input.is_dynamic() || result.is_dynamic() || IsUnbounded(input))
    return result;
  return WithDynamicDims(op, result,
                         DimsThatBecomeDynamic(input, result, inferred));
}

ShapeOr InferDynamicReshape(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, DeclaredReshape(op));
  if (op.num_operands() - 1 != result.dims().size())
    return InvalidArgument("takes one size for each dimension of the result ",
                           result, ", not ", op.num_operands() - 1);
  for (size_t i = 1; i < op.num_operands(); ++i)
    HLOPIPE_RETURN_IF_ERROR(ExpectSize(op, i));
  return result;
}

// How many bytes either side takes is up to layouts and to the backend.
ShapeOr InferBitcast(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, op.Declared());
  if (result.is_array() != op.operand(0).is_array())
    return op.Blame(0, absl::StrCat("cannot be reinterpreted as ", result));
  return result;
}

ShapeOr InferTranspose(const Operation& op) {
  const Shape input = op.operand(0);
  const Dims permutation = op.Get(field::kDimensions);
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectOnePerDimension("dimensions", permutation.size()));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("dimensions", input.rank(), permutation));
  Extents extents;
  extents.AddFrom(input, permutation);
  return op.Array(input.type(), extents);
}

ShapeOr InferReverse(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDimensions("dimensions", op.operand(0).rank(),
                                           op.Get(field::kDimensions)));
  return op.operand(0);
}

ShapeOr InferSlice(const Operation& op) {
  const Shape input = op.operand(0);
  const absl::Span<const SliceDim> slice = op.Get(field::kSlice);
  HLOPIPE_RETURN_IF_ERROR(op.ExpectOnePerDimension("slice", slice.size()));
  Extents extents;
  for (int64_t i = 0; i < input.rank(); ++i) {
    const auto [start, limit, stride] = slice[i];
    if (stride < 1)
      return InvalidArgument("the stride of a slice must be positive, not ",
                             stride);
    if (start < 0 || limit < start || !SizeFits(limit, input.dim(i)))
      return op.Blame(0, absl::StrCat("has no range [", start, ":", limit,
                                      "] in dimension ", i));
    const int64_t size = limit == start ? 0 : (limit - start - 1) / stride + 1;
    extents.Add(size, size != 1 && input.is_dynamic_dim(i) &&
                          input.dim(i) != kUnboundedSize);
  }
  return op.Array(input.type(), extents);
}

ShapeOr InferDynamicSlice(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  HLOPIPE_RETURN_IF_ERROR(ExpectStartIndices(op, 1));
  const Shape input = op.operand(0);
  const Dims sizes = op.Get(field::kDynamicSliceSizes);
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectOnePerDimension("dynamic_slice_sizes", sizes.size()));
  Extents extents;
  for (int64_t i = 0; i < input.rank(); ++i) {
    if (sizes[i] < 0 || !SizeFits(sizes[i], input.dim(i)))
      return op.Blame(0, absl::StrCat("has no slice of sizes ", Braced(sizes)));
    extents.Add(sizes[i], input.is_dynamic_dim(i) && sizes[i] > 1 &&
                              sizes[i] == input.dim(i));
  }
  return op.Array(input.type(), extents);
}

ShapeOr InferDynamicUpdateSlice(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(2));
  HLOPIPE_RETURN_IF_ERROR(ExpectStartIndices(op, 2));
  const Shape input = op.operand(0);
  const Shape update = op.operand(1);
  if (!TypesMatch(update.type(), input.type(), Types::kAnyPrecision))
    return op.BlameAgainst(1, "have the element type of", 0);
  if (!absl::c_equal(update.dims(), input.dims(), SizeFits))
    return op.BlameAgainst(1, "have the rank of, and fit into,", 0);
  if (!update.is_dynamic()) return input;
  // An update that spans a whole dimension gives it its size.
  Extents extents(input);
  for (int64_t d = 0; d < input.rank(); ++d) {
    if (update.dim(d) == input.dim(d)) extents.Refine(d, update);
  }
  return op.Array(input.type(), extents);
}

ShapeOr InferPad(const Operation& op) {
  const Shape input = op.operand(0);
  const absl::Span<const PaddingDim> padding = op.Get(field::kPadding);
  HLOPIPE_RETURN_IF_ERROR(op.ExpectScalarOf(1, 0));
  HLOPIPE_RETURN_IF_ERROR(op.ExpectOnePerDimension("padding", padding.size()));
  Extents extents;
  for (int64_t i = 0; i < input.rank(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t size,
                             PaddedSize(padding[i], input.dim(i)));
    extents.Add(size, input.is_dynamic_dim(i));
  }
  return op.Array(WiderType(input.type(), op.operand(1).type()), extents);
}

ShapeOr InferConcatenate(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t joined, op.OneDimension());
  ElementType type = op.operand(0).type();
  Extents extents(op.operand(0));
  for (size_t i = 1; i < op.num_operands(); ++i) {
    const Shape next = op.operand(i);
    if (!TypesMatch(next.type(), type, Types::kAnyPrecision))
      return op.BlameAgainst(i, "have the element type of", 0);
    if (next.rank() != op.operand(0).rank())
      return op.BlameAgainst(i, "have the rank of", 0);
    type = WiderType(type, next.type());
    for (int64_t d = 0; d < next.rank(); ++d) {
      if (d == joined) continue;
      if (!SizesMatch(next.dim(d), extents.sizes()[d]))
        return op.BlameAgainst(
            i, absl::StrCat("have, in dimension ", d, ", the size of"), 0);
      extents.Refine(d, next);
    }
    const int64_t so_far = extents.sizes()[joined];
    if (so_far > kMaxElementCount)
      return op.Blame(i - 1, "makes the result too large");
    const bool unbounded =
        so_far == kUnboundedSize || next.dim(joined) == kUnboundedSize;
    extents.Set(joined, unbounded ? kUnboundedSize : so_far + next.dim(joined),
                extents.is_dynamic(joined) || next.is_dynamic_dim(joined));
  }
  return op.Array(type, extents);
}

ShapeOr InferGetDimensionSize(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.OneDimension().status());
  return op.Scalar(ElementType::kS32);
}

ShapeOr InferSetDimensionSize(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t dimension, op.OneDimension());
  HLOPIPE_RETURN_IF_ERROR(ExpectSize(op, 1));
  const Shape input = op.operand(0);
  // A dimension that is set to its bound may be declared static.
  const Shape declared = op.spec().shape;
  const Literal* size = op.producer(1)->literal();
  const bool is_static = declared && !declared.is_dynamic_dim(dimension) &&
                         size != nullptr &&
                         size->GetInt() == input.dim(dimension);
  Extents extents(input);
  extents.Set(dimension, input.dim(dimension), /*dynamic=*/!is_static);
  return op.Array(input.type(), extents);
}

}  // namespace hlopipe::verify_internal
