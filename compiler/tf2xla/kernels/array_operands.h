// Reads the sizes, axes and paddings that array ops take as inputs, and makes
// the small values that they compute with.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_ARRAY_OPERANDS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_ARRAY_OPERANDS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

// These inputs must be known at compile time. What they give is at most
// kMaxElementCount, so that a few may be added without overflow.
absl::StatusOr<DimVector> SizesInput(const KernelContext& ctx, int i,
                                     std::string_view what);
// A matrix with a low and a high amount for each of `rank` dimensions.
absl::StatusOr<PaddingConfig> PaddingInput(const KernelContext& ctx, int i,
                                           int64_t rank, std::string_view what);
// A negative axis counts from the end.
absl::StatusOr<int64_t> AxisInput(const KernelContext& ctx, int i,
                                  int64_t rank);

XlaOp IntVector(XlaBuilder* builder, ElementType type, Dims values);
// The elements of a vector, such as the starts of a dynamic slice.
std::vector<XlaOp> ScalarsOf(XlaOp vector);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_ARRAY_OPERANDS_H_
