// Decides which variables of a graph become parameters, and knows their names
// and what they start from.
//
// A variable that is only read is a constant, on which shapes and branches may
// depend. So only lowering shows which ones are written, and a branch that a
// constant rules out may write more once that constant is a parameter. The
// graph is therefore lowered until the plan stands:
//
//     do {
//       for (const auto& variable : plan.Choose(body, requested)) ...
//       lowered = ...
//     } while (plan.Revise(lowering, lowered.ok()));

#ifndef HLOPIPE_COMPILER_TF2XLA_VARIABLE_PLAN_H_
#define HLOPIPE_COMPILER_TF2XLA_VARIABLE_PLAN_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/lower_options.h"
#include "compiler/tf2xla/lowering.h"
#include "compiler/tf2xla/node_index.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::internal {

class VariablePlan {
 public:
  struct Variable {
    const tf::NodeDef* node;
    std::string name;
    DimVector dims;
  };

  // The arguments must outlive it.
  VariablePlan(const tf::GraphDef& graph, const NodeIndex& nodes,
               const LowerOptions& options)
      : graph_(graph), nodes_(nodes), options_(options) {}

  // LowerOptions::variable_value, or else the node's `_hlopipe_value`.
  absl::StatusOr<std::optional<Literal>> StoredValue(std::string_view node);
  // The user's name for the variable, which others may have too.
  std::string NameOf(const tf::NodeDef& node) const;

  // The variables of `body` that become parameters, besides the `requested`
  // ones. They are sorted by name, and no two of either kind share one.
  // `keeps_effects` says that some node is fetched for its effects alone.
  std::vector<Variable> Choose(const Body& body,
                               absl::Span<const Variable> requested,
                               bool keeps_effects);
  // Learns from a lowering with that choice. True if the choice must change.
  bool Revise(Lowering& lowering, bool has_succeeded);
  // Whether some were chosen only because the graph read one without a value.
  bool assumes_values() const { return assumes_values_; }

  // For each variable its stored value, or else that of its initializer.
  absl::StatusOr<std::vector<std::optional<Literal>>> StartValues(
      absl::Span<const Variable> variables);

 private:
  // A variable that is needed, and is not requested.
  struct Candidate {
    const tf::NodeDef* node;
    DimVector dims;
    bool is_stored = false;
    // Its initializer is needed too.
    bool initializes_itself = false;
  };

  std::optional<Candidate> CandidateOf(const tf::NodeDef& node);
  bool IsExposed(const Candidate& candidate) const;
  // Whether what is written to it is meant to outlast a run.
  bool Persists(const Candidate& candidate, const Resource& resource) const;
  // Null if it has none. TensorFlow calls that of `v` "v/Assign".
  const tf::NodeDef* InitializerOf(const tf::NodeDef& node) const;

  const tf::GraphDef& graph_;
  const NodeIndex& nodes_;
  const LowerOptions& options_;
  absl::flat_hash_map<std::string, absl::StatusOr<std::optional<Literal>>>
      stored_;
  // By the names of their nodes, those that the last choice left out.
  absl::flat_hash_map<std::string_view, Candidate> left_out_;
  absl::flat_hash_set<const tf::NodeDef*> written_;
  bool keeps_effects_ = false;
  bool assumes_values_ = false;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_VARIABLE_PLAN_H_
