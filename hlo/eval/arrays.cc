#include "hlo/eval/arrays.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "hlo/eval/lane_program.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// How many elements, `step` apart, padding of `amount` cuts off.
int64_t CutBy(int64_t amount, int64_t step) {
  return amount >= 0 ? 0 : -(amount + 1) / step + 1;
}

}  // namespace

Literal Convert(const Literal& array, ElementType type) {
  if (array.type() == type) return array;
  LaneProgram program;
  program.AddOutput(program.Convert(program.AddInput(array.type()), type));
  return program.Map({array}, array.dims());
}

Literal Extract(const Literal& array, Dims dims, const View& view) {
  if (array.is_splat()) return array.Splat(dims);
  Literal box = Literal::Uninitialized(array.type(), dims);
  CopyBox(dims, box, {RowMajorStrides(dims)}, array, view);
  return box;
}

Literal Transpose(const Literal& array, Dims permutation) {
  if (absl::c_is_sorted(permutation)) return array;
  return Extract(array, Pick(array.dims(), permutation),
                 {Pick(StridesOf(array), permutation)});
}

Literal Pad(const Literal& array, const Literal& fill,
            absl::Span<const PaddingDim> padding) {
  if (absl::c_count(padding, PaddingDim()) == array.rank()) return array;
  DimVector dims, kept;
  for (int64_t d = 0; d < array.rank(); ++d) {
    const auto [low, high, interior] = padding[d];
    const int64_t size = array.dims()[d];
    dims.push_back(std::max<int64_t>(
        low + high + size + std::max<int64_t>(size - 1, 0) * interior, 0));
    const int64_t step = size > 1 ? interior + 1 : 1;
    kept.push_back(std::max<int64_t>(size - std::min(CutBy(low, step), size) -
                                         std::min(CutBy(high, step), size),
                                     0));
  }
  Literal padded = NewFilled(fill, dims);
  if (absl::c_linear_search(kept, 0)) return padded;
  View to = {RowMajorStrides(dims)}, from = {StridesOf(array)};
  for (int64_t d = 0; d < array.rank(); ++d) {
    const int64_t step = array.dims()[d] > 1 ? padding[d].interior + 1 : 1;
    const int64_t first = CutBy(padding[d].low, step);
    from.offset += first * from.strides[d];
    to.offset += (padding[d].low + first * step) * to.strides[d];
    if (kept[d] > 1) to.strides[d] *= step;
  }
  CopyBox(kept, padded, to, array, from);
  return padded;
}

Literal Resize(const Literal& array, Dims dims) {
  std::vector<PaddingDim> padding;
  for (int64_t d = 0; d < array.rank(); ++d)
    padding.push_back({.high = dims[d] - array.dims()[d]});
  return Pad(array, NewZeros(array.type(), {}), padding);
}

Literal NewFilled(const Literal& scalar, Dims dims) {
  Literal array = Literal::Uninitialized(scalar.type(), dims);
  CopyRow({.count = array.element_count(), .to_stride = 1}, array, scalar);
  return array;
}

Literal NewZeros(ElementType type, Dims dims) {
  Literal array = Literal::Uninitialized(type, dims);
  std::fill_n(array.mutable_data(), array.bytes().size(), 0);
  return array;
}

Literal NewCopy(const Literal& array) {
  if (array.is_splat()) return NewFilled(array, array.dims());
  return Literal::FromBytes(array.type(), array.dims(), array.bytes());
}

Literal Zeros(Shape shape) {
  if (shape.is_tuple()) return TupleStartingWith({}, shape);
  if (!shape.is_array()) return Literal::Token();
  DimVector dims(shape.dims().begin(), shape.dims().end());
  absl::c_replace(dims, kUnboundedSize, int64_t{0});
  return NewZeros(shape.type(), {}).Splat(dims);
}

Literal TupleStartingWith(absl::Span<const Literal> first, Shape shape) {
  std::vector<Literal> elements(first.begin(), first.end());
  while (elements.size() < shape.elements().size())
    elements.push_back(Zeros(shape.element(elements.size())));
  return Literal::Tuple(std::move(elements));
}

bool Fits(const Literal& value, Shape shape) {
  if (value.type() != shape.type() || value.rank() != shape.rank() ||
      value.elements().size() != shape.elements().size())
    return false;
  for (size_t i = 0; i < shape.elements().size(); ++i) {
    if (!Fits(value.elements()[i], shape.element(i))) return false;
  }
  for (int64_t i = 0; i < shape.rank(); ++i) {
    const int64_t size = value.dims()[i], bound = shape.dim(i);
    if (size != bound && bound != kUnboundedSize &&
        !(shape.is_dynamic_dim(i) && size < bound))
      return false;
  }
  return true;
}

int64_t ClampedIndex(const Literal& indices, int64_t i, int64_t low,
                     int64_t high) {
  const int64_t index = indices.GetInt(i);
  if (index < 0 && IsUnsigned(indices.type())) return high;
  return std::clamp(index, low, high);
}

int64_t SizeOf(const Literal& array, Dims dimensions) {
  int64_t size = 1;
  for (int64_t d : dimensions) size *= array.dims()[d];
  return size;
}

}  // namespace hlopipe::eval_internal
