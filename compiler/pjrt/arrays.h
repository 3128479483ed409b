// Arrays that belong to no module, and their rearrangement in host memory.

#ifndef HLOPIPE_COMPILER_PJRT_ARRAYS_H_
#define HLOPIPE_COMPILER_PJRT_ARRAYS_H_

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::pjrt {

inline constexpr size_t kHostAlignment = 64;

// Of a dense array, or of a token, which has no bytes.
struct ArrayForm {
  // With the order of `shape`.
  static ArrayForm Of(Shape shape);

  bool is_token() const { return type == ElementType::kToken; }
  bool is_row_major() const { return order.empty(); }
  size_t bytes() const;
  DimVector ByteStrides() const;
  DimVector MinorToMajor() const;
  // `minor_to_major` is a permutation, or empty for row-major.
  ArrayForm InOrder(Dims minor_to_major) const;
  // `f32[2,3]`
  std::string ToString() const;

  bool operator==(const ArrayForm&) const = default;

  ElementType type = ElementType::kInvalid;
  DimVector dims;
  DimVector order;  // From minor to major; empty if it is row-major.
};

// The shapes in `shape` that are no tuples, depth first.
void AppendLeaves(Shape shape, std::vector<Shape>& leaves);
// How many of those come before the part at `path`.
size_t LeavesBefore(Shape shape, Dims path);

struct FreeHostBytes {
  void operator()(void* address) const { std::free(address); }
};
using HostBytes = std::unique_ptr<char, FreeHostBytes>;
absl::StatusOr<HostBytes> AllocateOnHost(size_t bytes);

// Copies the elements that lie `from_strides` bytes apart, which may be
// negative, into an array of the form `form`.
void Gather(const void* from, Dims from_strides, const ArrayForm& form,
            void* to);

// Outside hlopipe a type that is narrower than a byte is in the low bits of
// one, and in a Literal a signed integer fills it. These convert in place.
bool IsNarrow(ElementType type);
void ToLiteralBits(const ArrayForm& form, void* array);
void ToForeignBits(const ArrayForm& form, void* array);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_ARRAYS_H_
