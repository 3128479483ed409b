// The part of an array that NumPy-style indexing selects, as StridedSlice and
// the ops like it describe it.
//
// The index of an element may be fed, as in `x[i]`. The ends of a range are
// constant; where they are not, the op's size rule takes over.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_STRIDED_SLICE_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_STRIDED_SLICE_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

class StridedSlice {
 public:
  // Reads inputs 1 to 3 (begin, end and strides) and the masks, for an array
  // of the sizes `dims`.
  static absl::StatusOr<StridedSlice> Of(const KernelContext& ctx, Dims dims);

  Dims result_dims() const { return result_dims_; }

  XlaOp Read(XlaOp array) const;
  // In these two, `part` has the `result_dims()`.
  XlaOp Write(XlaOp array, XlaOp part) const;
  XlaOp WriteIntoZeros(XlaOp part) const;

 private:
  // What is selected along one dimension of the array, in ascending order.
  struct Axis {
    int64_t extent() const { return count == 0 ? 0 : (count - 1) * step + 1; }

    int64_t first = 0;
    int64_t count = 0;
    int64_t step = 1;
    bool reversed = false;
    XlaOp fed_first;  // If valid, it takes the place of `first`.
  };
  class Parser;

  bool is_fed() const;
  std::vector<XlaOp> Starts(XlaBuilder* builder) const;
  DimVector ReversedDims() const;
  // `part` with the array's rank, in ascending order.
  XlaOp Aligned(XlaOp part) const;
  // Fills the gaps between the selected elements with zeros.
  XlaOp Spread(XlaOp aligned) const;

  DimVector dims_;
  absl::InlinedVector<Axis, 6> axes_;
  DimVector result_dims_;
};

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_STRIDED_SLICE_H_
