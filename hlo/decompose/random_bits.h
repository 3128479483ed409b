// Random numbers that are a function of a key and a counter.
//
//     const RandomBits bits(RngAlgorithm::kPhilox, state);
//     XlaOp noise = Reshape(bits.Normal(ElementType::kF32, 12), {3, 4});
//
// With Philox they are those of TensorFlow's CPU kernels, bit for bit where no
// transcendental function is involved.

#ifndef HLOPIPE_HLO_DECOMPOSE_RANDOM_BITS_H_
#define HLOPIPE_HLO_DECOMPOSE_RANDOM_BITS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"

namespace hlopipe {

class RandomBits {
 public:
  // `state` is u64[3] for Philox and u64[2] for ThreeFry: the key, and then the
  // counter from its low word up.
  RandomBits(RngAlgorithm algorithm, XlaOp state)
      : algorithm_(algorithm), state_(state) {}

  XlaOp state() const { return state_; }

  // Each of these gives a vector of `count` numbers. All start at the state's
  // counter, so independent draws need states of their own.

  // Any value of an integer type of 32 or 64 bits.
  XlaOp Integers(ElementType type, int64_t count) const;
  // Floats in [0, 1).
  XlaOp Uniform(ElementType type, int64_t count) const;
  // Floats with mean 0 and variance 1.
  XlaOp Normal(ElementType type, int64_t count) const;
  // Normal, and inside (-2, 2).
  XlaOp TruncatedNormal(ElementType type, int64_t count) const;
  // The s32 numbers below `count`, in a random order.
  XlaOp Permutation(int64_t count) const;

 private:
  // Calls `draw` unless the state or `count` is unfit.
  XlaOp Checked(int64_t count,
                absl::FunctionRef<absl::StatusOr<XlaOp>()> draw) const;

  RngAlgorithm algorithm_;
  XlaOp state_;
};

// Turns a distribution that is uniform in [0, 1) into the truncated normal one.
XlaOp TruncatedNormalQuantile(XlaOp uniform);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_RANDOM_BITS_H_
