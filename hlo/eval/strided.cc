#include "hlo/eval/strided.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/functional/function_ref.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

template <int kWidth>
void CopySpaced(int64_t count, char* to, int64_t to_stride, const char* from,
                int64_t from_stride) {
  if (to_stride == 1 && from_stride == 0) {
    char element[kWidth];
    std::memcpy(element, from, kWidth);
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * kWidth, element, kWidth);
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride * kWidth, from + i * from_stride * kWidth,
                kWidth);
}

}  // namespace

DimVector StridesOf(const Literal& array) {
  return array.is_splat() ? DimVector(array.rank(), 0)
                          : RowMajorStrides(array.dims());
}

int64_t OffsetOf(Dims index, Dims strides) {
  int64_t offset = 0;
  for (size_t d = 0; d < index.size(); ++d) offset += index[d] * strides[d];
  return offset;
}

Walk::Walk(Dims sizes, Dims to_strides, Dims from_strides) {
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 1) continue;
    if (sizes[d] == 0) {
      row_.count = 0;
      return;
    }
    if (row_.count > 1 && (row_.to_stride != sizes[d] * to_strides[d] ||
                           row_.from_stride != sizes[d] * from_strides[d])) {
      sizes_.push_back(row_.count);
      to_strides_.push_back(row_.to_stride);
      from_strides_.push_back(row_.from_stride);
      row_.count = 1;
    }
    row_.count *= sizes[d];
    row_.to_stride = to_strides[d];
    row_.from_stride = from_strides[d];
  }
}

void Walk::Run(int64_t to, int64_t from,
               absl::FunctionRef<void(const Row&)> visit) const {
  if (row_.count == 0) return;
  Row row = row_;
  DimVector index(sizes_.size(), 0);
  do {
    row.to = to + OffsetOf(index, to_strides_);
    row.from = from + OffsetOf(index, from_strides_);
    visit(row);
  } while (NextIndex(index, sizes_));
}

void CopyElements(int width, int64_t count, char* to, int64_t to_stride,
                  const char* from, int64_t from_stride) {
  if (count > 1 && to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * width);
    return;
  }
  switch (width) {
    case 1:
      return CopySpaced<1>(count, to, to_stride, from, from_stride);
    case 2:
      return CopySpaced<2>(count, to, to_stride, from, from_stride);
    case 4:
      return CopySpaced<4>(count, to, to_stride, from, from_stride);
    case 8:
      return CopySpaced<8>(count, to, to_stride, from, from_stride);
    default:
      return CopySpaced<16>(count, to, to_stride, from, from_stride);
  }
}

void CopyRow(const Row& row, Literal& to, const Literal& from) {
  const int width = ByteWidth(to.type());
  CopyElements(width, row.count, to.mutable_data() + row.to * width,
               row.to_stride, from.bytes().data() + row.from * width,
               row.from_stride);
}

void CopyBox(Dims sizes, Literal& to, const View& to_view, const Literal& from,
             const View& from_view) {
  Walk(sizes, to_view.strides, from_view.strides)
      .Run(to_view.offset, from_view.offset,
           [&](const Row& row) { CopyRow(row, to, from); });
}

}  // namespace hlopipe::eval_internal
