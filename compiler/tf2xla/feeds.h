// The types and shapes of a config's feeds and variables, which the graph
// checks or, where the config leaves them out, supplies.

#ifndef HLOPIPE_COMPILER_TF2XLA_FEEDS_H_
#define HLOPIPE_COMPILER_TF2XLA_FEEDS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"

namespace hlopipe::internal {

// The result points into `id`.
absl::StatusOr<TensorId> ToTensorId(const tf::TensorId& id);

// Whether the node must be fed if it is needed.
bool IsPlaceholder(const tf::NodeDef& node);

absl::StatusOr<tf::DataType> FeedType(const tf::Feed& feed,
                                      const tf::NodeDef& node,
                                      const OpRegistryInterface& ops);
// An error for an unknown dimension has the flag to add.
absl::StatusOr<TensorShape> FeedShape(const tf::Feed& feed,
                                      const tf::NodeDef& node,
                                      const tf::GraphDef& graph);
// Which dimensions of that shape are dynamic, as in Shape::dynamic_mask. A size
// that the graph fixes cannot be.
absl::StatusOr<uint64_t> FeedDynamicMask(const tf::Feed& feed,
                                         const tf::NodeDef& node,
                                         const tf::GraphDef& graph);
absl::StatusOr<TensorShape> VariableShape(const tf::Variable& variable,
                                          const tf::NodeDef& node);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_FEEDS_H_
