// The tf.functions that are attributes of a SavedModel. Its graph has calls
// only of signatures, and a function that returns None cannot be one of those.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_SAVED_FUNCTIONS_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_SAVED_FUNCTIONS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/proto/meta_graph.pb.h"

namespace hlopipe {

struct SavedFunction {
  std::string_view name;
  // Only then can it be a signature.
  bool has_one_trace;
};

// Sorted by name, and without those that were never traced.
std::vector<SavedFunction> SavedFunctions(const tf::MetaGraphDef& meta_graph);

// A copy of the model in which the function `name` is a signature too. Its
// inputs have the names of the arguments, and its outputs keep their order.
absl::StatusOr<tf::MetaGraphDef> WithFunctionAsSignature(
    const tf::MetaGraphDef& meta_graph, std::string_view name);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_SAVED_FUNCTIONS_H_
