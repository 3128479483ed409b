// Tells what is known of one element of an index vector that is not constant as
// a whole. In `x[i, 1:3]` the second start is 1, whatever `i` is.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_TRACED_INDEX_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_TRACED_INDEX_H_

#include <cstdint>

#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

// The number `offset` plus, if `source` is valid, one of its elements.
struct TracedIndex {
  bool is_constant() const { return !source.valid(); }

  XlaOp source;
  int64_t element = 0;
  int64_t offset = 0;
};

// `indices` has an integer type, and more elements than `element`.
TracedIndex TraceIndex(const KernelContext& ctx, XlaOp indices,
                       int64_t element);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_TRACED_INDEX_H_
