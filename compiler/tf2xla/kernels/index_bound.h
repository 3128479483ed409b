// Tells how large indices can be whose values are known only at run time: at
// most 3 in `minimum(i, 3)`, and in the argsort of four numbers.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_INDEX_BOUND_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_INDEX_BOUND_H_

#include <cstdint>
#include <optional>

#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::internal {

// More indices than this are not looked at while compiling.
inline constexpr int64_t kMaxKnownIndices = 1 << 20;

// A number that no element of `indices`, of a signed type, exceeds in any run.
// Nullopt if none is found.
std::optional<int64_t> IndexBound(const KernelContext& ctx, XlaOp indices);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_INDEX_BOUND_H_
