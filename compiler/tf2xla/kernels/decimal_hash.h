// TensorFlow hashes an integer by way of its decimal digits, as for the buckets
// of a StaticVocabularyTable. This does so without strings.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_DECIMAL_HASH_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_DECIMAL_HASH_H_

#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

// For each integer, as a u64, FarmHash's Fingerprint64 of a text like "-42".
XlaOp DecimalFingerprints(XlaOp integers);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_DECIMAL_HASH_H_
