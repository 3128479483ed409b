// Checks of a decomposition's operands, whose errors name the operand by
// `what`: "indices must have rank 2, not be s32[4]". The operand must be valid.

#ifndef HLOPIPE_HLO_DECOMPOSE_CHECKS_H_
#define HLOPIPE_HLO_DECOMPOSE_CHECKS_H_

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

absl::Status ExpectRank(XlaOp x, int64_t rank, std::string_view what);
absl::Status ExpectMinRank(XlaOp x, int64_t rank, std::string_view what);
absl::Status ExpectDims(XlaOp x, Dims dims, std::string_view what);
// Fails unless 0 <= dimension < x.rank().
absl::Status ExpectDimension(XlaOp x, int64_t dimension);

// The kinds of numbers that a function is defined for.
enum class Domain { kReal, kRealOrComplex };
absl::Status ExpectFloats(XlaOp x, Domain domain, std::string_view what);

// Computes a function of floats that have one shape. `formula` gets them
// widened as by Widen, and its result is rounded to their type.
XlaOp ApplyWidened(std::string_view name, Domain domain, XlaOps operands,
                   absl::FunctionRef<XlaOp(XlaOps)> formula);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_CHECKS_H_
