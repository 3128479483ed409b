// Walks two arrays in step. Copies, transposes, reductions and windows are all
// such walks, with different strides.

#ifndef HLOPIPE_HLO_EVAL_STRIDED_H_
#define HLOPIPE_HLO_EVAL_STRIDED_H_

#include <cstdint>
#include <cstring>

#include "absl/functional/function_ref.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::eval_internal {

// Where the elements of a box lie in an array. Both count elements.
struct View {
  DimVector strides;
  int64_t offset = 0;
};

// Those of a splat are zero.
DimVector StridesOf(const Literal& array);
int64_t OffsetOf(Dims index, Dims strides);

// Steps `index` on in row-major order; false when it wraps around.
inline bool NextIndex(DimVector& index, Dims sizes) {
  for (size_t d = sizes.size(); d-- > 0;) {
    if (++index[d] < sizes[d]) return true;
    index[d] = 0;
  }
  return false;
}

// `count` evenly spaced elements in each of the two arrays.
struct Row {
  int64_t count;
  int64_t to;
  int64_t to_stride;
  int64_t from;
  int64_t from_stride;
};

// Covers a box in row-major order with rows that are as long as they can be.
// It can be run from any pair of offsets.
class Walk {
 public:
  Walk(Dims sizes, Dims to_strides, Dims from_strides);

  void Run(int64_t to, int64_t from,
           absl::FunctionRef<void(const Row&)> visit) const;

 private:
  DimVector sizes_, to_strides_, from_strides_;  // Of all but the rows.
  Row row_ = {.count = 1, .to_stride = 1, .from_stride = 1};
};

void CopyElements(int width, int64_t count, char* to, int64_t to_stride,
                  const char* from, int64_t from_stride);

// The two have one element type, and `to` is not shared.
void CopyRow(const Row& row, Literal& to, const Literal& from);
void CopyBox(Dims sizes, Literal& to, const View& to_view, const Literal& from,
             const View& from_view);

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_STRIDED_H_
