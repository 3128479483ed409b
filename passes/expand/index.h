// The counter of a loop that may have been unrolled, and slices at such an
// index. What is known while compiling stays so, and makes a static slice.
//
//     XlaOp row = SliceAlong(matrix, /*dimension=*/0, trip * 2 + 1, 1);

#ifndef HLOPIPE_PASSES_EXPAND_INDEX_H_
#define HLOPIPE_PASSES_EXPAND_INDEX_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// s32 if that holds `largest` with room for a sum of two, else s64.
ElementType IndexTypeFor(int64_t largest);

// A number that is known, or a scalar of a signed type.
class Index {
 public:
  Index(int64_t known = 0) : known_(known) {}
  explicit Index(XlaOp value) : value_(value) {}

  std::optional<int64_t> known() const {
    return value_.valid() ? std::nullopt : std::optional(known_);
  }
  // As a scalar in the computation of `neighbour`.
  XlaOp Beside(XlaOp neighbour, ElementType type) const;

  Index operator+(int64_t other) const;
  Index operator*(int64_t other) const;
  Index operator/(int64_t other) const;
  Index operator%(int64_t other) const;
  // The entry of `table` at this index.
  Index In(Dims table) const;

 private:
  int64_t known_ = 0;
  XlaOp value_;
};

// As in a dynamic slice, a box that sticks out is moved inside.
XlaOp SliceBox(XlaOp x, absl::Span<const Index> starts, Dims sizes);
XlaOp UpdateBox(XlaOp x, XlaOp update, absl::Span<const Index> starts);

// The same for a box that is whole in all dimensions but one.
XlaOp SliceAlong(XlaOp x, int64_t dimension, Index start, int64_t size);
XlaOp UpdateAlong(XlaOp x, XlaOp update, int64_t dimension, Index start);

// The same for one of size 1 there, which the slice lacks.
XlaOp ElementAlong(XlaOp x, int64_t dimension, Index index);
XlaOp WithElementAlong(XlaOp x, XlaOp element, int64_t dimension, Index index);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_INDEX_H_
