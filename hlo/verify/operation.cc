#include "hlo/verify/operation.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/field.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe::verify_internal {
namespace {

// Offsets into padded arrays stay below this, so a sum of a few cannot
// overflow.
constexpr int64_t kMaxOffset = int64_t{1} << 60;

bool IsOffset(int64_t value) {
  return value >= -kMaxOffset && value <= kMaxOffset;
}

}  // namespace

bool DimsMatch(Dims a, Dims b) { return absl::c_equal(a, b, SizesMatch); }

bool Matches(Shape a, Shape b, Types types) {
  if (Compatible(a, b)) return true;
  return TypesMatch(a.type(), b.type(), types) &&
         DimsMatch(a.dims(), b.dims()) &&
         absl::c_equal(a.elements(), b.elements(),
                       [&](Shape x, Shape y) { return Matches(x, y, types); });
}

ElementType WiderType(ElementType a, ElementType b) {
  const auto reach = [](ElementType type) {
    const ElementTypeInfo& part = Info(ComponentType(type));
    return std::tuple(IsComplex(type), part.exponent_bits, part.mantissa_bits,
                      part.bits, IsSigned(type));
  };
  return a == b || reach(a) >= reach(b) ? a : b;
}

std::string Braced(Dims values) {
  return absl::StrCat("{", absl::StrJoin(values, ","), "}");
}

void Extents::Refine(size_t i, Shape array) {
  if (array.dim(i) == kUnboundedSize) return;
  const bool bounded = sizes_[i] != kUnboundedSize && is_dynamic(i);
  Set(i, array.dim(i), bounded || array.is_dynamic_dim(i));
}

ShapeVector Operation::operands() const {
  ShapeVector shapes(num_operands());
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = operand(i);
  return shapes;
}

ShapeOr Operation::Declared() const {
  if (!is_declared())
    return InvalidArgument("the shape of the result must be given");
  HLOPIPE_RETURN_IF_ERROR(spec_.shape.Validate());
  return spec_.shape.WithDefaultLayout();
}

ShapeOr Operation::DeclaredArray() const {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, Declared());
  if (!shape.is_array())
    return InvalidArgument("the result must be an array, not ", shape);
  return shape;
}

Shape Operation::Array(ElementType type, Dims dims,
                       uint64_t dynamic_mask) const {
  const Shape declared = spec_.shape;
  if (declared && declared.type() == type && declared.dims() == dims &&
      declared.dynamic_mask() == dynamic_mask)
    return declared.WithDefaultLayout();
  return Shape::Array(context_, type, dims, {}, dynamic_mask);
}

Shape Operation::Tuple(Shapes elements) const {
  if (is_declared() && spec_.shape.is_tuple() &&
      spec_.shape.WithDefaultLayout().elements() == elements)
    return spec_.shape.WithDefaultLayout();
  return Shape::Tuple(context_, elements);
}

std::string Operation::Describe(size_t i) const {
  return absl::StrCat("operand ", i, " (", producer(i)->name(), ": ",
                      operand(i), ")");
}

absl::Status Operation::Blame(size_t i, std::string_view complaint) const {
  return AtOperand(InvalidArgument(Describe(i), " ", complaint), i);
}

absl::Status Operation::BlameAgainst(size_t i, std::string_view demand,
                                     size_t other) const {
  return Blame(i, absl::StrCat("must ", demand, " ", Describe(other)));
}

absl::Status Operation::ExpectAtLeast(size_t operands) const {
  if (num_operands() >= operands) return absl::OkStatus();
  return InvalidArgument("takes at least ", operands,
                         operands == 1 ? " operand" : " operands", ", not ",
                         num_operands());
}

absl::Status Operation::ExpectShape(size_t i, Shape shape, Types types) const {
  if (Matches(operand(i), shape, types)) return absl::OkStatus();
  return Blame(i, absl::StrCat("must be ", shape));
}

absl::Status Operation::ExpectAlike(size_t i, size_t other, Types types) const {
  if (Matches(operand(i), operand(other), types)) return absl::OkStatus();
  return BlameAgainst(i,
                      Matches(operand(i), operand(other), Types::kAny)
                          ? "have the element type of"
                          : "have the dimensions of",
                      other);
}

absl::Status Operation::ExpectScalarOf(size_t i, size_t other) const {
  if (operand(i).is_scalar() &&
      TypesMatch(operand(i).type(), operand(other).type(),
                 Types::kAnyPrecision))
    return absl::OkStatus();
  return BlameAgainst(i, "be a scalar with the element type of", other);
}

absl::Status Operation::ExpectArrays(size_t count) const {
  for (size_t i = 0; i < count; ++i) {
    if (!operand(i).is_array()) return Blame(i, "must be an array");
  }
  return absl::OkStatus();
}

absl::Status Operation::ExpectToken(size_t i) const {
  return operand(i).is_token() ? absl::OkStatus() : Blame(i, "must be a token");
}

absl::Status Operation::ExpectRankAtLeast(size_t i, int64_t rank) const {
  if (operand(i).rank() >= rank) return absl::OkStatus();
  return Blame(i, absl::StrCat("must have rank ", rank, " or more"));
}

absl::Status Operation::ExpectOnePerDimension(std::string_view name,
                                              size_t entries, size_t i) const {
  if (entries == operand(i).dims().size()) return absl::OkStatus();
  return InvalidArgument(name, " must have one entry for each dimension of ",
                         Describe(i), ", but has ", entries);
}

absl::StatusOr<int64_t> Operation::OneDimension() const {
  const Dims dimensions = Get(field::kDimensions);
  if (dimensions.size() != 1)
    return InvalidArgument("dimensions=", Braced(dimensions),
                           " must name exactly one dimension");
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("dimensions", operand(0).rank(), dimensions));
  return dimensions[0];
}

absl::Status Operation::ExpectParameters(size_t callee_index, Shapes arguments,
                                         Types types) const {
  const Computation* called = callee(callee_index);
  if (called->parameters().size() != arguments.size())
    return InvalidArgument("computation ", called->name(), " must have ",
                           arguments.size(), " parameters, but has ",
                           called->parameters().size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Shape parameter = called->parameter(i)->shape();
    if (!parameter || !Matches(parameter, arguments[i], types))
      return InvalidArgument("parameter ", i, " of computation ",
                             called->name(), " is ", parameter,
                             ", but is given ", arguments[i]);
  }
  return absl::OkStatus();
}

absl::Status Operation::ExpectResult(size_t callee_index, Shape result,
                                     Types types) const {
  if (Matches(callee_result(callee_index), result, types))
    return absl::OkStatus();
  return InvalidArgument("computation ", callee(callee_index)->name(),
                         " must return ", result, ", but returns ",
                         callee_result(callee_index));
}

absl::Status ExpectDimensions(std::string_view name, int64_t rank, Dims first,
                              Dims second) {
  if (rank > kMaxRank)
    return InvalidArgument(name, ": rank ", rank, " is above the limit of ",
                           kMaxRank);
  uint64_t seen = 0;
  for (Dims list : {first, second}) {
    for (int64_t dimension : list) {
      if (dimension < 0 || dimension >= rank)
        return InvalidArgument(name, ": dimension ", dimension,
                               " is out of range for an array of rank ", rank);
      if ((seen >> dimension & 1) != 0)
        return InvalidArgument(name, ": dimension ", dimension,
                               " is named twice");
      seen |= uint64_t{1} << dimension;
    }
  }
  return absl::OkStatus();
}

absl::Status ExpectSortedDimensions(std::string_view name, int64_t rank,
                                    Dims dimensions) {
  if (!absl::c_is_sorted(dimensions))
    return InvalidArgument(name, "=", Braced(dimensions),
                           " must be in increasing order");
  return ExpectDimensions(name, rank, dimensions);
}

absl::StatusOr<int64_t> PaddedSize(const PaddingDim& padding, int64_t size) {
  if (padding.interior < 0)
    return InvalidArgument("interior padding ", padding.interior,
                           " is negative");
  if (size == kUnboundedSize) return size;
  int64_t gaps = 0;
  if (!IsOffset(padding.low) || !IsOffset(padding.high) ||
      !IsOffset(padding.interior) ||
      __builtin_mul_overflow(std::max<int64_t>(size - 1, 0), padding.interior,
                             &gaps) ||
      !IsOffset(gaps))
    return InvalidArgument("padding or dilation makes a dimension of size ",
                           size, " too large");
  const int64_t padded = padding.low + size + gaps + padding.high;
  if (padded < 0)
    return InvalidArgument("padding leaves a dimension of size ", size,
                           " with the negative size ", padded);
  return padded;
}

absl::StatusOr<int64_t> WindowedSize(const WindowDim& window, int64_t size) {
  if (std::min({window.size, window.stride, window.base_dilation,
                window.window_dilation}) < 1)
    return InvalidArgument(
        "the sizes, strides and dilations of a window must be positive");
  int64_t span = 0;  // From its first element to its last.
  if (__builtin_mul_overflow(window.size - 1, window.window_dilation, &span) ||
      !IsOffset(span))
    return InvalidArgument("a window of size ", window.size, " and dilation ",
                           window.window_dilation, " is too large");
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t padded,
                           PaddedSize({window.padding_low, window.padding_high,
                                       window.base_dilation - 1},
                                      size));
  if (padded == kUnboundedSize) return padded;
  return padded <= span ? 0 : (padded - span - 1) / window.stride + 1;
}

}  // namespace hlopipe::verify_internal
