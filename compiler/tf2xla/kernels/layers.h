// The steps that have kernels of their own and also occur in fused ops.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_LAYERS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_LAYERS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

inline constexpr double kSeluScale = 1.0507009873554805;
inline constexpr double kSeluFloor =
    1.7580993408473768;  // The scale times alpha.

XlaOp Relu(XlaOp x);
XlaOp Relu6(XlaOp x);
XlaOp LeakyRelu(XlaOp x, float alpha);
XlaOp Elu(XlaOp x);
XlaOp Selu(XlaOp x);
XlaOp Sigmoid(XlaOp x);

// `bias` is a vector that lies along `dimension`.
absl::StatusOr<XlaOp> AddBias(XlaOp x, XlaOp bias, int64_t dimension);

// (x - mean) / sqrt(variance + epsilon) * scale + offset. `parameters` are the
// scale, the offset, the mean and the variance, which lie along `dimension`.
absl::StatusOr<XlaOp> Normalize(XlaOp x, XlaOps parameters, float epsilon,
                                int64_t dimension);

// What the attribute fused_ops of a product or convolution does to its result
// `x`, with the node's inputs from the third on.
absl::StatusOr<XlaOp> ApplyFusedOps(const KernelContext& ctx, XlaOp x,
                                    int64_t feature_dimension);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_LAYERS_H_
