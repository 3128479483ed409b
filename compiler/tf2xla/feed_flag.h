// Spells the `--feed` that a message advises.

#ifndef HLOPIPE_COMPILER_TF2XLA_FEED_FLAG_H_
#define HLOPIPE_COMPILER_TF2XLA_FEED_FLAG_H_

#include <string>

#include "compiler/graph/proto/tensor.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"

namespace hlopipe::internal {

// "--feed=split:1:float:8x3". An unknown size is given as 1; an unknown type or
// rank as TYPE or SIZES, for the user to fill in.
std::string FeedFlag(TensorId id, tf::DataType type,
                     const PartialTensorShape& shape);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_FEED_FLAG_H_
