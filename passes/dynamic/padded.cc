#include "passes/dynamic/padded.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/literal.h"

namespace hlopipe::dynamic_internal {
namespace {

constexpr ElementType kS32 = ElementType::kS32;

// The part of `longer` that has the dimensions of `x`, from `start` on.
XlaOp PartLike(XlaOp x, XlaOp longer, int64_t dim, XlaOp start) {
  std::vector<XlaOp> starts(x.rank(), Int(x.builder(), 0));
  starts[dim] = start;
  return DynamicSlice(longer, starts, x.dims());
}

// Whether the real elements all come before the padding.
bool IsDense(absl::Span<const Digit> digits) {
  bool is_first = true;
  for (const Digit& digit : digits) {
    if (digit.bound == 1) continue;
    if (!is_first && digit.size.valid()) return false;
    is_first = false;
  }
  return true;
}

// The base in which a digit counts, among all elements or among the real ones.
enum class Radix { kBound, kSize };

XlaOp RadixOf(const Digit& digit, Radix radix, XlaBuilder* builder) {
  return radix == Radix::kSize && digit.size.valid()
             ? Max(digit.size, Int(builder, 1))
             : Int(builder, digit.bound);
}

// Splits each position into its digits, and joins those in the other base.
XlaOp Recount(XlaOp position, absl::Span<const Digit> digits, Radix from,
              Radix to) {
  if (IsDense(digits)) return position;
  XlaBuilder* const builder = position.builder();
  const Digit& last = digits.back();
  const XlaOp radix = RadixOf(last, from, builder);
  return Recount(position / radix, digits.first(digits.size() - 1), from, to) *
             RadixOf(last, to, builder) +
         position % radix;
}

}  // namespace

DimVector Padded::DynamicOf(Dims dims) const {
  DimVector dynamic;
  for (const int64_t dim : dims) {
    if (is_dynamic(dim)) dynamic.push_back(dim);
  }
  return dynamic;
}

XlaOp Padded::Size(int64_t dim) const {
  return is_dynamic(dim) ? sizes[dim] : Int(array.builder(), array.dim(dim));
}

XlaOp Int(XlaBuilder* builder, int64_t value) {
  return IntConstant(builder, kS32, std::clamp(value, -kMaxSize, kMaxSize));
}

XlaOp Smaller(XlaOp a, XlaOp b) {
  if (!a.valid() || a.IsIdenticalTo(b)) return b;
  return b.valid() ? Min(a, b) : a;
}

XlaOp Plus(XlaOp size, int64_t amount) {
  return amount == 0 ? size : size + Int(size.builder(), amount);
}

XlaOp Times(XlaOp size, int64_t factor) {
  return factor == 1 ? size : size * Int(size.builder(), factor);
}

XlaOp CountBelow(XlaOp limit, int64_t stride) {
  const XlaOp zero = Int(limit.builder(), 0);
  if (stride == 1) return Max(limit, zero);
  return Select(Gt(limit, zero),
                Plus(Plus(limit, -1) / Int(limit.builder(), stride), 1), zero);
}

XlaOp Dilated(XlaOp size, int64_t holes) {
  if (holes == 0) return size;
  return size + Times(Max(Plus(size, -1), Int(size.builder(), 0)), holes);
}

XlaOp WindowedSize(XlaOp size, const WindowDim& window) {
  const int64_t gain = window.padding_low + window.padding_high -
                       (window.size - 1) * window.window_dilation;
  if (gain == 0 && window.stride == 1 && window.base_dilation == 1) return size;
  return CountBelow(Plus(Dilated(size, window.base_dilation - 1), gain),
                    window.stride);
}

XlaOp AsIndices(XlaOp indices) {
  const ElementType type = indices.type();
  XlaBuilder* const builder = indices.builder();
  if (type != kS32 && BitWidth(type) >= 32) {
    indices = Clamp(IntConstant(builder, type, IsSigned(type) ? -1 : 0),
                    indices, IntConstant(builder, type, kMaxSize));
  }
  return ConvertElementType(indices, kS32);
}

XlaOp ZeroBits(XlaBuilder* builder, ElementType type) {
  return ConstantLiteral(
      builder, Literal::FromBytes(type, {}, std::string(ByteWidth(type), 0)));
}

XlaOp IsReal(const Padded& x, Dims dims) {
  XlaOp all;
  for (const int64_t dim : x.DynamicOf(dims)) {
    const XlaOp within = Lt(IndicesLike(x.array, dim), x.sizes[dim]);
    all = all.valid() ? all & within : within;
  }
  return all;
}

XlaOp FillPadding(const Padded& x, Dims dims, XlaOp fill) {
  const XlaOp is_real = IsReal(x, dims);
  if (!is_real.valid()) return x.array;
  return Select(is_real, x.array, ConvertElementType(fill, x.array.type()));
}

XlaOp ZeroPadding(const Padded& x, Dims dims) {
  if (x.DynamicOf(dims).empty()) return x.array;
  return FillPadding(x, dims, ZeroBits(x.array.builder(), x.array.type()));
}

Padded Conform(Padded x, Shape declared) {
  DimVector fixed;
  for (int64_t dim = 0; dim < declared.rank(); ++dim) {
    if (!declared.is_dynamic_dim(dim)) fixed.push_back(dim);
  }
  x.array = ZeroPadding(x, fixed);
  for (int64_t dim = 0; dim < declared.rank(); ++dim)
    x.sizes[dim] = declared.is_dynamic_dim(dim) ? x.Size(dim) : XlaOp();
  return x;
}

XlaOp ShiftTowardsStart(XlaOp x, int64_t dim, XlaOp distance) {
  const XlaOp zero = ZeroBits(x.builder(), x.type());
  return PartLike(x, PadInDim(x, zero, dim, 0, x.dim(dim)), dim, distance);
}

XlaOp ShiftTowardsEnd(XlaOp x, int64_t dim, XlaOp distance) {
  const XlaOp zero = ZeroBits(x.builder(), x.type());
  return PartLike(x, PadInDim(x, zero, dim, x.dim(dim), 0), dim,
                  Int(x.builder(), x.dim(dim)) - distance);
}

XlaOp Regroup(XlaOp x, int64_t dim, absl::Span<const Digit> from,
              absl::Span<const Digit> to) {
  if ((IsDense(from) && IsDense(to)) || x.shape().is_empty_array()) return x;
  const XlaOp among_real = Recount(Iota(x.builder(), kS32, x.dim(dim)), to,
                                   Radix::kBound, Radix::kSize);
  return GatherAlong(x, Recount(among_real, from, Radix::kSize, Radix::kBound),
                     dim);
}

}  // namespace hlopipe::dynamic_internal
