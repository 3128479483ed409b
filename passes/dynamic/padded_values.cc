#include "passes/dynamic/padded_values.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/dynamic_sizes.h"

namespace hlopipe {
namespace {

size_t CountSizes(Shape shape) {
  size_t count = std::popcount(shape.dynamic_mask());
  for (const Shape element : shape.elements()) count += CountSizes(element);
  return count;
}

// The first elements of `array` in each dimension, with zeros for any more.
Literal Resized(const Literal& array, Dims dims) {
  if (array.dims() == dims) return array;
  Literal resized = Literal::Uninitialized(array.type(), dims);
  std::fill_n(resized.mutable_data(), resized.bytes().size(), 0);
  if (array.element_count() == 0 || resized.element_count() == 0)
    return resized;
  DimVector kept;
  for (size_t d = 0; d < dims.size(); ++d)
    kept.push_back(std::min(dims[d], array.dims()[d]));
  const Literal dense = array.Dense();
  const DimVector from_strides = RowMajorStrides(array.dims());
  const DimVector to_strides = RowMajorStrides(dims);
  const int64_t width = ByteWidth(array.type());
  const int64_t rows = CheckedElementCount(kept) / kept.back();
  for (int64_t row = 0; row < rows; ++row) {
    int64_t from = 0, to = 0, rest = row;
    for (size_t d = kept.size() - 1; d-- > 0; rest /= kept[d]) {
      from += rest % kept[d] * from_strides[d];
      to += rest % kept[d] * to_strides[d];
    }
    std::memcpy(resized.mutable_data() + to * width,
                dense.bytes().data() + from * width, kept.back() * width);
  }
  return resized;
}

absl::Status CheckForm(const Literal& value, Shape shape) {
  bool fits = value.type() == shape.type() && value.rank() == shape.rank() &&
              value.elements().size() == shape.elements().size();
  for (int64_t d = 0; fits && d < shape.rank(); ++d) {
    fits = shape.is_dynamic_dim(d) ? value.dims()[d] <= shape.dim(d)
                                   : value.dims()[d] == shape.dim(d);
  }
  if (fits) return absl::OkStatus();
  if (value.is_tuple())
    return InvalidArgument("a tuple of ", value.elements().size(),
                           " elements does not fit ", shape);
  return InvalidArgument(value.type(), "[", absl::StrJoin(value.dims(), ","),
                         "] does not fit ", shape);
}

absl::StatusOr<Literal> PadArrays(const Literal& value, Shape shape,
                                  std::vector<Literal>& sizes) {
  HLOPIPE_RETURN_IF_ERROR(CheckForm(value, shape));
  if (shape.is_tuple()) {
    std::vector<Literal> elements(shape.elements().size());
    for (size_t i = 0; i < elements.size(); ++i) {
      HLOPIPE_ASSIGN_OR_RETURN(
          elements[i], PadArrays(value.elements()[i], shape.element(i), sizes));
    }
    return Literal::Tuple(std::move(elements));
  }
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.is_dynamic_dim(d))
      sizes.push_back(Literal::FromInt(ElementType::kS32, value.dims()[d]));
  }
  return Resized(value, shape.dims());
}

// Takes the sizes that it needs from the front of `sizes`.
absl::StatusOr<Literal> CutArrays(const Literal& padded, Shape shape,
                                  absl::Span<const Literal>& sizes) {
  HLOPIPE_RETURN_IF_ERROR(CheckForm(padded, shape));
  if (shape.is_tuple()) {
    std::vector<Literal> elements(shape.elements().size());
    for (size_t i = 0; i < elements.size(); ++i) {
      HLOPIPE_ASSIGN_OR_RETURN(elements[i], CutArrays(padded.elements()[i],
                                                      shape.element(i), sizes));
    }
    return Literal::Tuple(std::move(elements));
  }
  DimVector dims(shape.dims().begin(), shape.dims().end());
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (!shape.is_dynamic_dim(d)) continue;
    if (sizes[0].type() != ElementType::kS32 || sizes[0].rank() != 0)
      return InvalidArgument("the sizes of ", shape, " must be s32[]");
    dims[d] = sizes[0].GetInt();
    sizes.remove_prefix(1);
    if (dims[d] < 0 || dims[d] > shape.dim(d))
      return InvalidArgument("dimension ", d, " of ", shape,
                             " cannot have the size ", dims[d]);
  }
  return Resized(padded, dims);
}

}  // namespace

Shape PaddedShape(Shape shape) {
  if (!shape.is_dynamic()) return shape;
  const Shape data = AtBounds(shape);
  std::vector<Shape> elements = {data};
  if (data.is_tuple())
    elements.assign(data.elements().begin(), data.elements().end());
  elements.insert(elements.end(), CountSizes(shape),
                  Shape::Scalar(shape.context(), ElementType::kS32));
  return Shape::Tuple(shape.context(), elements);
}

absl::StatusOr<Literal> PadValue(const Literal& value, Shape shape) {
  std::vector<Literal> sizes;
  HLOPIPE_ASSIGN_OR_RETURN(Literal data, PadArrays(value, shape, sizes));
  if (!shape.is_dynamic()) return data;
  std::vector<Literal> elements = {data};
  if (data.is_tuple())
    elements.assign(data.elements().begin(), data.elements().end());
  elements.insert(elements.end(), sizes.begin(), sizes.end());
  return Literal::Tuple(std::move(elements));
}

absl::StatusOr<Literal> CutValue(const Literal& padded, Shape shape) {
  absl::Span<const Literal> sizes;
  if (!shape.is_dynamic()) return CutArrays(padded, shape, sizes);
  const size_t count = shape.is_tuple() ? shape.elements().size() : 1;
  const absl::Span<const Literal> parts = padded.elements();
  if (parts.size() != count + CountSizes(shape))
    return InvalidArgument("a padded ", shape, " has ",
                           count + CountSizes(shape), " elements, not ",
                           parts.size());
  sizes = parts.subspan(count);
  return CutArrays(shape.is_tuple()
                       ? Literal::Tuple({parts.begin(), parts.begin() + count})
                       : parts[0],
                   shape, sizes);
}

}  // namespace hlopipe
