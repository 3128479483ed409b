// Finds which tensor of the checkpoint each variable of a graph gets.
//
// It follows what TensorFlow's loader would run: the saver's restore op, and
// the functions that this calls. So it does not matter whether tensors are
// named after nodes (TF1), after paths through objects (TF2), or by the user.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_RESTORE_PLAN_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_RESTORE_PLAN_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/meta_graph.pb.h"

namespace hlopipe::internal {

struct RestoredTensor {
  std::string name;
  // Empty for the whole tensor; see ParseBox.
  std::string box;
};

// A mutable table has two tensors, which go by its node's name with these.
inline constexpr std::string_view kTableParts[] = {":keys", ":values"};

// By the name of the variable's node.
using RestorePlan = absl::flat_hash_map<std::string, RestoredTensor>;

// Empty if the graph has no saver.
absl::StatusOr<RestorePlan> PlanRestore(const tf::MetaGraphDef& meta_graph);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_RESTORE_PLAN_H_
