// The kernel of each opcode. `Apply` has charged for it (see cost.cc), has
// dealt with empty results, and converts the result to the operation's element
// type. Operands may be splats.

#ifndef HLOPIPE_HLO_EVAL_KERNELS_H_
#define HLOPIPE_HLO_EVAL_KERNELS_H_

#include <bit>
#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/eval/operation.h"
#include "hlo/ir/literal.h"

namespace hlopipe::eval_internal {

// elementwise.cc
absl::StatusOr<Literal> EvaluateElementwise(const Operation& op);
absl::StatusOr<Literal> EvaluateMap(const Operation& op);
Literal EvaluateIota(const Operation& op);

// bitcast.cc
absl::StatusOr<Literal> EvaluateBitcast(const Operation& op);
Literal EvaluateBitcastConvert(const Operation& op);

// movement.cc
Literal EvaluateBroadcast(const Operation& op);
Literal EvaluateConcatenate(const Operation& op);
Literal EvaluateDynamicSlice(const Operation& op);
Literal EvaluateDynamicUpdateSlice(const Operation& op);
Literal EvaluateReverse(const Operation& op);
Literal EvaluateSlice(const Operation& op);

// indexing.cc
Literal EvaluateGather(const Operation& op);
absl::StatusOr<Literal> EvaluateScatter(const Operation& op);

// reduction.cc
absl::StatusOr<Literal> EvaluateReduce(const Operation& op);
absl::StatusOr<Literal> EvaluateReduceWindow(const Operation& op);
absl::StatusOr<Literal> EvaluateSelectAndScatter(const Operation& op);

// dot.cc
Literal EvaluateDot(const Operation& op);
Literal EvaluateRaggedDot(const Operation& op);
Literal EvaluateScaledDot(const Operation& op);

// sort.cc
// How many comparisons it takes to sort `count` elements in rows of `length`.
inline double SortingWork(int64_t count, int64_t length) {
  return static_cast<double>(count) * std::bit_width<uint64_t>(length);
}
absl::StatusOr<Literal> EvaluateSort(const Operation& op);
Literal EvaluateTopK(const Operation& op);

// scan.cc
absl::StatusOr<Literal> EvaluateScan(const Operation& op);

// fft.cc
Literal EvaluateFft(const Operation& op);

// linear_algebra.cc
Literal EvaluateCholesky(const Operation& op);
Literal EvaluateTriangularSolve(const Operation& op);

// batch_norm.cc
Literal EvaluateBatchNormGrad(const Operation& op);
Literal EvaluateBatchNormInference(const Operation& op);
Literal EvaluateBatchNormTraining(const Operation& op);

// random.cc
absl::StatusOr<Literal> EvaluateRng(const Operation& op);
absl::StatusOr<Literal> EvaluateRngBitGenerator(const Operation& op);
absl::StatusOr<Literal> EvaluateRngGetAndUpdateState(const Operation& op);

// convolution.cc
// How many windows it lays out at a time.
inline constexpr int64_t kConvolutionBlockRows = 128;
Literal EvaluateConvolution(const Operation& op);

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_KERNELS_H_
