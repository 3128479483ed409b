// Random numbers from a key and a counter, as TensorFlow gives them.
//
// It has two ways. Its ordinary kernels and its XLA bridge start from the same
// bits, but make other numbers of them, and those of the bridge also depend on
// the shape.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_RANDOM_SOURCE_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_RANDOM_SOURCE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/random_bits.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {

// TensorFlow's numbers for the algorithms.
enum AlgorithmId : int32_t { kPhiloxId = 1, kThreeFryId = 2, kAutomaticId = 3 };

// What an ordinary kernel with state reserves for each number that it gives.
inline constexpr uint64_t kBlocksPerNumber = 256;

// The algorithm that an input names. The automatic choice is that for a CPU.
absl::StatusOr<RngAlgorithm> AlgorithmInput(const KernelContext& ctx, int i);
// The shape that an input gives the node's last output.
absl::StatusOr<Shape> ShapeInput(const KernelContext& ctx, int i);

inline int64_t CounterWords(RngAlgorithm algorithm) {
  return algorithm == RngAlgorithm::kThreeFry ? 1 : 2;
}

// A normal distribution, cut off outside [low, high].
struct Truncation {
  XlaOp mean;
  XlaOp deviation;
  XlaOp low;
  XlaOp high;
};
// Turns numbers that are uniform in [0, 1) into those of that distribution.
XlaOp TruncatedQuantile(XlaOp uniform, const Truncation& truncation);

class RandomSource {
 public:
  // `state` is the key and then the counter, as for RandomBits. Only the bridge
  // has ThreeFry, so that implies `compiled`.
  RandomSource(RngAlgorithm algorithm, XlaOp state, bool compiled)
      : algorithm_(algorithm),
        state_(state),
        compiled_(compiled || algorithm == RngAlgorithm::kThreeFry) {}

  // Where the next draw starts.
  XlaOp state() const { return state_; }
  RandomBits bits() const { return {algorithm_, state_}; }

  // Moves the counter past what an ordinary kernel reserves for so many
  // numbers, a u64[].
  void Skip(XlaOp numbers);

  // These draw, and move the counter on.
  XlaOp Integers(Shape shape);
  XlaOp IntegersBetween(XlaOp low, XlaOp high, Shape shape);
  XlaOp Uniform(Shape shape);
  XlaOp Normal(Shape shape);
  XlaOp TruncatedNormal(Shape shape);
  // The parts of `truncation` have that shape, or are scalars. The ordinary
  // kernel rejects numbers one after the other, so these are not its own.
  XlaOp TruncatedNormal(const Truncation& truncation, Shape shape);
  // A float of `type`, or an f32 for a bf16, as the bridge draws it.
  XlaOp CompiledUniform(ElementType type, Dims dims);

 private:
  using FlatDraw = XlaOp (RandomBits::*)(ElementType, int64_t count) const;

  XlaOp Ordinary(FlatDraw draw, Shape shape);
  XlaOp Words(int bits, Dims dims);

  RngAlgorithm algorithm_;
  XlaOp state_;
  bool compiled_;
};

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_RANDOM_SOURCE_H_
