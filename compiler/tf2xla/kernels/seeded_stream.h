// The numbers of a stateful random op that has a seed.
//
// In TensorFlow each such node has a Philox generator of its own, which starts
// from the seeds and moves on whenever the node runs. Here the module's first
// run gives the same numbers, inside loops too. Later runs start elsewhere in
// the stream, all nodes alike. Each call of a function has
// generators of its own, as after TensorFlow's inlining, which is on by
// default.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_SEEDED_STREAM_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_SEEDED_STREAM_H_

#include <cstdint>
#include <optional>

#include "compiler/tf2xla/node_context.h"
#include "hlo/decompose/random_bits.h"

namespace hlopipe::kernels {

// Reserves so many blocks of 128 bits for this time that the node runs. Nullopt
// if it has no seed, or is in a reducer or a comparator.
std::optional<RandomBits> ReserveSeededBits(internal::NodeContext& ctx,
                                            uint64_t blocks);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_SEEDED_STREAM_H_
