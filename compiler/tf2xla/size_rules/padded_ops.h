// Operations on padded arrays and their sizes, from which size rules are made.
// Unless a comment says otherwise, the padding of a result may hold anything.

#ifndef HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_PADDED_OPS_H_
#define HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_PADDED_OPS_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::size_rules {

using internal::BoundsOf;
using internal::DynamicContext;
using internal::PaddedArray;
using internal::Size;
using internal::Sizes;
using internal::ToString;
using SizeSpan = absl::Span<const Size>;

inline constexpr ElementType kSizeType = ElementType::kS32;

// --- Sizes.

Sizes JoinSizes(std::initializer_list<SizeSpan> lists);
bool AnyIsDynamic(SizeSpan sizes);
Size ProductOf(const DynamicContext& ctx, SizeSpan sizes);

// The one size of two that TensorFlow requires to be equal.
absl::StatusOr<Size> CommonSize(const Size& a, const Size& b);
absl::StatusOr<Sizes> CommonSizes(SizeSpan a, SizeSpan b);
// As in NumPy. A dynamic size grows too, in the runs where it is 1.
absl::StatusOr<Sizes> BroadcastSizes(const DynamicContext& ctx, SizeSpan a,
                                     SizeSpan b);

// The elements of an input that is a static vector of integers, or a scalar.
absl::StatusOr<std::vector<XlaOp>> ScalarsInput(const DynamicContext& ctx,
                                                int i, std::string_view what);
// The same as sizes, and an input that is one size.
absl::StatusOr<Sizes> SizesInput(const DynamicContext& ctx, int i,
                                 std::string_view what);
absl::StatusOr<Size> SizeInput(const DynamicContext& ctx, int i,
                               std::string_view what);
// What a kernel gets in the place of such an input.
XlaOp BoundsInput(const DynamicContext& ctx, int i, SizeSpan sizes);
XlaOp VectorOf(XlaBuilder* builder, XlaOps scalars, ElementType type);

// --- Padding.

using hlopipe::ExpectMinRank;
using hlopipe::ExpectRank;
absl::Status ExpectRank(const PaddedArray& x, int64_t rank,
                        std::string_view what);
absl::Status ExpectMinRank(const PaddedArray& x, int64_t rank,
                           std::string_view what);

// The data, with the scalar `fill` as the padding of those dimensions.
XlaOp Masked(const PaddedArray& x, XlaOp fill, Dims dimensions);
// The same for all dimensions.
XlaOp Masked(const PaddedArray& x, int64_t fill);
// The data, with the first element along a dimension wherever `repeats` holds.
// That is a scalar, or has the data's dimensions.
XlaOp FirstWhere(XlaOp repeats, XlaOp data, int64_t dimension);
// For each place of an array with these sizes, whether it is below that of the
// dimension.
XlaOp IsInside(SizeSpan sizes, int64_t dimension);

// The data, for sizes that are equal to its own but may have other bounds.
XlaOp Fitted(const PaddedArray& x, SizeSpan sizes);
// The same for sizes that `x` broadcasts to, which line up with its last ones.
// The rank stays, and so does a static size of 1.
XlaOp Stretched(const DynamicContext& ctx, const PaddedArray& x,
                SizeSpan sizes);

// --- Moving elements.

// The places `start`, `start + step`, ... of a dimension, `count` of them.
struct Stride {
  XlaOp start;  // s32[]
  Size count;
  int64_t step = 1;  // Not zero.
};

// One stride for each dimension. All their places lie inside `data`.
XlaOp Taken(const DynamicContext& ctx, XlaOp data,
            absl::Span<const Stride> strides);
// The opposite: an array of `dims` that has `part` there, and `fill` elsewhere.
XlaOp Placed(const DynamicContext& ctx, XlaOp part,
             absl::Span<const Stride> strides, Dims dims, XlaOp fill);
// The strides that take all of an array.
std::vector<Stride> WholeStrides(const DynamicContext& ctx, SizeSpan sizes);

// The same elements in row-major order, for sizes with the same product.
PaddedArray Reshaped(const DynamicContext& ctx, const PaddedArray& x,
                     SizeSpan sizes);

// The s32 places at which a static vector of predicates holds, ascending.
PaddedArray PlacesOf(const DynamicContext& ctx, XlaOp holds);

}  // namespace hlopipe::size_rules

#endif  // HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_PADDED_OPS_H_
