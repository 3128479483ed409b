#include "passes/expand/index.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

std::vector<XlaOp> ScalarsFor(XlaOp x, absl::Span<const Index> starts) {
  int64_t largest = 0;
  for (const int64_t size : x.dims()) largest = std::max(largest, size);
  const ElementType type = IndexTypeFor(largest);
  const XlaOp zero = Zero(x.builder(), type);
  std::vector<XlaOp> scalars;
  for (const Index& start : starts)
    scalars.push_back(start.known() == 0 ? zero : start.Beside(x, type));
  return scalars;
}

std::vector<Index> StartsAlong(XlaOp x, int64_t dimension, Index start) {
  std::vector<Index> starts(x.rank());
  starts[dimension] = start;
  return starts;
}

DimVector SizesAlong(XlaOp x, int64_t dimension, int64_t size) {
  DimVector sizes(x.dims().begin(), x.dims().end());
  sizes[dimension] = size;
  return sizes;
}

}  // namespace

ElementType IndexTypeFor(int64_t largest) {
  return largest < int64_t{1} << 30 ? ElementType::kS32 : ElementType::kS64;
}

XlaOp Index::Beside(XlaOp neighbour, ElementType type) const {
  return known() ? IntConstant(neighbour.builder(), type, known_)
                 : ConvertElementType(value_, type);
}

Index Index::operator+(int64_t other) const {
  if (known()) return known_ + other;
  return other == 0 ? *this : Index(value_ + IntLike(value_, other));
}

Index Index::operator*(int64_t other) const {
  if (known()) return known_ * other;
  return other == 1 ? *this : Index(value_ * IntLike(value_, other));
}

Index Index::operator/(int64_t other) const {
  if (known()) return known_ / other;
  return other == 1 ? *this : Index(value_ / IntLike(value_, other));
}

Index Index::operator%(int64_t other) const {
  if (known() || other == 1) return known_ % other;
  return Index(value_ % IntLike(value_, other));
}

Index Index::In(Dims table) const {
  if (known()) return table[known_];
  Literal entries = Literal::Uninitialized(value_.type(), {std::ssize(table)});
  for (size_t i = 0; i < table.size(); ++i) entries.SetInt(i, table[i]);
  return Index(
      ElementAlong(ConstantLiteral(value_.builder(), entries), 0, *this));
}

XlaOp SliceBox(XlaOp x, absl::Span<const Index> starts, Dims sizes) {
  if (x.dims() == sizes) return x;
  DimVector first, limits;
  for (size_t i = 0; i < starts.size(); ++i) {
    const std::optional<int64_t> start = starts[i].known();
    if (!start) return DynamicSlice(x, ScalarsFor(x, starts), sizes);
    first.push_back(std::clamp<int64_t>(*start, 0, x.dim(i) - sizes[i]));
    limits.push_back(first.back() + sizes[i]);
  }
  return Slice(x, first, limits, DimVector(sizes.size(), 1));
}

XlaOp UpdateBox(XlaOp x, XlaOp update, absl::Span<const Index> starts) {
  if (x.dims() == update.dims()) return update;
  return DynamicUpdateSlice(x, update, ScalarsFor(x, starts));
}

XlaOp SliceAlong(XlaOp x, int64_t dimension, Index start, int64_t size) {
  return SliceBox(x, StartsAlong(x, dimension, start),
                  SizesAlong(x, dimension, size));
}

XlaOp UpdateAlong(XlaOp x, XlaOp update, int64_t dimension, Index start) {
  return UpdateBox(x, update, StartsAlong(x, dimension, start));
}

XlaOp ElementAlong(XlaOp x, int64_t dimension, Index index) {
  return Reshape(SliceAlong(x, dimension, index, 1),
                 Pick(x.dims(), OtherDims(x.rank(), {dimension})));
}

XlaOp WithElementAlong(XlaOp x, XlaOp element, int64_t dimension, Index index) {
  return UpdateAlong(x, Reshape(element, SizesAlong(x, dimension, 1)),
                     dimension, index);
}

}  // namespace hlopipe
