// Random numbers that are a function of a key and a counter. With Philox they
// are those of TensorFlow's CPU kernels, bit for bit where no transcendental
// function is involved.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_RANDOM_BITS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_RANDOM_BITS_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"

namespace hlopipe::kernels {

class RandomBits {
 public:
  // `state` is u64[3] for Philox and u64[2] for ThreeFry: the key, and then the
  // counter from its low word up.
  RandomBits(RngAlgorithm algorithm, XlaOp state)
      : algorithm_(algorithm), state_(state) {}

  // Philox, from the two integers that stateless ops take as their seed.
  static RandomBits FromSeed(XlaOp seed);

  XlaOp state() const { return state_; }

  // Each starts at the same counter, and gives a vector of `count`.

  // Any value of a type of 32 or 64 bits.
  XlaOp Integers(ElementType type, int64_t count) const;
  // In [0, 1).
  XlaOp Uniform(ElementType type, int64_t count) const;
  XlaOp Normal(ElementType type, int64_t count) const;
  // Normal, and inside (-2, 2).
  XlaOp TruncatedNormal(ElementType type, int64_t count) const;
  // The s32 numbers below `count`, which is at least 2, in a random order.
  XlaOp Permutation(int64_t count) const;

 private:
  RngAlgorithm algorithm_;
  XlaOp state_;
};

// Turns a distribution that is uniform in [0, 1) into the truncated normal one.
XlaOp TruncatedNormalQuantile(XlaOp uniform);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_RANDOM_BITS_H_
