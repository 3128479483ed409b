// The values that the variables of a SavedModel have once it is loaded: those
// of its checkpoint, and then what its init op makes of them.
//
//     SavedVariables variables(file.meta_graph(), file.folder());
//     options.variable_value = [&](std::string_view node) {
//       return variables.ValueOf(node);
//     };
//
// Nothing is read until a value is asked for, so a model without variables
// needs no checkpoint. The graph must outlive this. Not thread-safe.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_SAVED_VARIABLES_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_SAVED_VARIABLES_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/saved_model/checkpoint.h"
#include "compiler/saved_model/init_plan.h"
#include "compiler/saved_model/object_graph.h"
#include "compiler/saved_model/restore_plan.h"
#include "compiler/tf2xla/lower_graph.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

class SavedVariables {
 public:
  // `options` has the ops and the kernels with which the init op is run.
  SavedVariables(const tf::MetaGraphDef& meta_graph, std::string_view folder,
                 const LowerOptions& options = {});

  // What the checkpoint has for a key of the RestorePlan, if anything.
  absl::StatusOr<std::optional<Literal>> Restored(std::string_view node);

  // `node` names a variable of the graph. Nullopt if the model neither restores
  // nor initializes it.
  absl::StatusOr<std::optional<Literal>> ValueOf(std::string_view node);
  // The user's name for it; empty if only its node has one.
  std::string NameOf(std::string_view node);

 private:
  // Null if the model does not restore the variable.
  absl::StatusOr<const internal::RestoredTensor*> TensorOf(
      std::string_view node);
  absl::StatusOr<Literal> Read(const std::string& name);
  absl::StatusOr<std::optional<Literal>> Initialized(std::string_view node);
  absl::StatusOr<VariableValues> Run(
      absl::Span<const std::string_view> targets);

  const tf::MetaGraphDef& meta_graph_;
  const std::string prefix_;
  const LowerOptions options_;
  std::optional<internal::RestorePlan> plan_;
  std::optional<internal::ObjectGraph> objects_;
  std::optional<internal::InitPlan> init_plan_;
  // What is run of the init op. Constants of the results may point into it.
  std::shared_ptr<tf::GraphDef> init_graph_;
  // What all initializers of variables give together.
  std::optional<absl::StatusOr<VariableValues>> initialized_;
  std::optional<Checkpoint> checkpoint_;
  // The partitions of a variable share one tensor.
  absl::flat_hash_map<std::string, Literal> tensors_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_SAVED_VARIABLES_H_
