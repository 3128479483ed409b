#include "compiler/pjrt/arrays.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::pjrt {
namespace {

// `kBytes` is `bytes` where that is small, so that a copy is one move.
template <size_t kBytes>
void GatherRow(const char* from, int64_t stride, int64_t count, size_t bytes,
               char* to) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * bytes, from + i * stride, kBytes > 0 ? kBytes : bytes);
}

auto RowGathererFor(size_t bytes) {
  switch (bytes) {
    case 1:
      return GatherRow<1>;
    case 2:
      return GatherRow<2>;
    case 4:
      return GatherRow<4>;
    case 8:
      return GatherRow<8>;
    default:
      return GatherRow<0>;
  }
}

absl::Span<uint8_t> BytesOf(const ArrayForm& form, void* array) {
  return {static_cast<uint8_t*>(array), form.bytes()};
}

}  // namespace

ArrayForm ArrayForm::Of(Shape shape) {
  const ArrayForm form = {shape.type(),
                          {shape.dims().begin(), shape.dims().end()}};
  return form.InOrder(shape.minor_to_major());
}

size_t ArrayForm::bytes() const {
  size_t bytes = ByteWidth(type);
  for (const int64_t size : dims) bytes *= size;
  return bytes;
}

DimVector ArrayForm::ByteStrides() const {
  DimVector strides(dims.size());
  int64_t stride = ByteWidth(type);
  for (const int64_t d : MinorToMajor()) {
    strides[d] = stride;
    stride *= dims[d];
  }
  return strides;
}

DimVector ArrayForm::MinorToMajor() const {
  if (!is_row_major()) return order;
  DimVector descending = Sequence(std::ssize(dims));
  absl::c_reverse(descending);
  return descending;
}

ArrayForm ArrayForm::InOrder(Dims minor_to_major) const {
  if (absl::c_is_sorted(minor_to_major, std::greater())) return {type, dims};
  return {type, dims, {minor_to_major.begin(), minor_to_major.end()}};
}

std::string ArrayForm::ToString() const {
  return absl::StrCat(type, "[", absl::StrJoin(dims, ","), "]");
}

void AppendLeaves(Shape shape, std::vector<Shape>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (const Shape element : shape.elements()) AppendLeaves(element, leaves);
}

size_t LeavesBefore(Shape shape, Dims path) {
  size_t count = 0;
  for (const int64_t index : path) {
    for (const Shape element : shape.elements().first(index))
      count += element.leaf_count();
    shape = shape.element(index);
  }
  return count;
}

absl::StatusOr<HostBytes> AllocateOnHost(size_t bytes) {
  const size_t rounded = (bytes / kHostAlignment + 1) * kHostAlignment;
  HostBytes memory(
      static_cast<char*>(std::aligned_alloc(kHostAlignment, rounded)));
  if (memory == nullptr)
    return ResourceExhausted("out of memory for an array of ", bytes, " bytes");
  return memory;
}

void Gather(const void* from, Dims from_strides, const ArrayForm& form,
            void* to) {
  if (form.bytes() == 0) return;
  // From minor to major, after those dimensions that make one piece in both.
  DimVector sizes, strides;
  int64_t piece = ByteWidth(form.type);
  for (const int64_t d : form.MinorToMajor()) {
    if (form.dims[d] == 1) continue;
    if (sizes.empty() && from_strides[d] == piece) {
      piece *= form.dims[d];
    } else {
      sizes.push_back(form.dims[d]);
      strides.push_back(from_strides[d]);
    }
  }
  if (sizes.empty()) {
    std::memcpy(to, from, piece);
    return;
  }
  const auto gather_row = RowGathererFor(piece);
  DimVector index(sizes.size());
  int64_t offset = 0;
  for (char* row = static_cast<char*>(to);; row += sizes[0] * piece) {
    gather_row(static_cast<const char*>(from) + offset, strides[0], sizes[0],
               piece, row);
    size_t d = 1;
    for (; d < sizes.size() && ++index[d] == sizes[d]; ++d) {
      offset -= (sizes[d] - 1) * strides[d];
      index[d] = 0;
    }
    if (d == sizes.size()) return;
    offset += strides[d];
  }
}

bool IsNarrow(ElementType type) {
  return (IsInteger(type) || IsFloat(type)) && BitWidth(type) < 8;
}

void ToLiteralBits(const ArrayForm& form, void* array) {
  ToForeignBits(form, array);
  if (!IsNarrow(form.type) || !IsSigned(form.type)) return;
  const int sign = 1 << (BitWidth(form.type) - 1);
  for (uint8_t& byte : BytesOf(form, array)) byte = (byte ^ sign) - sign;
}

void ToForeignBits(const ArrayForm& form, void* array) {
  if (!IsNarrow(form.type)) return;
  const int mask = (1 << BitWidth(form.type)) - 1;
  for (uint8_t& byte : BytesOf(form, array)) byte &= mask;
}

}  // namespace hlopipe::pjrt
