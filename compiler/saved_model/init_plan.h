// Finds the parts of a SavedModel's init op that may write variables.
//
// TensorFlow's loader runs that op after it has restored the variables. It is
// usually a group of initializers, most of them of tables, which may be of
// strings and must not keep a variable from getting its value.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_INIT_PLAN_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_INIT_PLAN_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/tf2xla/node_index.h"

namespace hlopipe::internal {

// The name of the init op; empty if the model has none.
absl::StatusOr<std::string_view> InitOp(const tf::MetaGraphDef& meta_graph);

// The graph must outlive it.
class InitPlan {
 public:
  static absl::StatusOr<InitPlan> Make(const tf::MetaGraphDef& meta_graph,
                                       const OpRegistryInterface& ops);

  bool MayWrite(std::string_view variable) const {
    return writers_.contains(variable);
  }
  // The names of the nodes to run: for one variable that it may write, or for
  // all.
  std::vector<std::string_view> TargetsFor(std::string_view variable) const;
  std::vector<std::string_view> AllTargets() const;

  // The nodes of the init op, with a NoOp in the place of each that has no
  // bearing on variables: a table's initializer that a write only waits for.
  tf::GraphDef WritesAlone() const;

 private:
  explicit InitPlan(NodeIndex nodes);

  void FindTargets(int root);
  // Gives the nodes that `root` needs.
  std::vector<int> FindConsumers(int root);
  void FindWriters(int variable, const OpRegistryInterface& ops);
  // By the positions of nodes.
  std::vector<bool> BearingOnVariables() const;
  std::vector<std::string_view> TargetsAfter(std::vector<int> pending) const;

  // A node that takes another as its input number `input`.
  struct Consumer {
    int node;
    int input;
  };

  NodeIndex nodes_;
  std::vector<int> needed_;  // By the init op.
  // These two go by the positions of nodes.
  std::vector<bool> is_target_;
  std::vector<std::vector<Consumer>> consumers_;
  absl::flat_hash_map<std::string_view, std::vector<int>> writers_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_INIT_PLAN_H_
