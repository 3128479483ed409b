// Checks and broadcasting that kernels of several families need.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_OPERANDS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_OPERANDS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

// A negative axis counts from the end.
absl::StatusOr<int64_t> CanonicalAxis(int64_t axis, int64_t rank);

// All of the node's inputs, broadcast to one shape as in NumPy.
absl::StatusOr<std::vector<XlaOp>> BroadcastInputs(const KernelContext& ctx);

// KernelContext::Return, after converting each output to its type.
absl::Status ReturnRounded(const KernelContext& ctx, XlaOp output);
absl::Status ReturnRounded(const KernelContext& ctx, XlaOps outputs);

// Whether the attribute data_format, if any, puts channels before space.
absl::StatusOr<bool> ChannelsFirst(const KernelContext& ctx);
// Empty if the op has no such attribute.
DimVector OptionalInts(const KernelContext& ctx, std::string_view name);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_OPERANDS_H_
