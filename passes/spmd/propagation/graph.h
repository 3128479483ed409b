// A module as propagation sees it: arrays, and links between them.
//
// Tuples and calls leave no trace: an element is the value that was packed, and
// a parameter is its argument, unless they have shardings of their own. So each
// call has an *instance* of its callee, as if that were inlined. All ends of a
// loop's state are one value, and so are the members of a sharding group.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_GRAPH_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/propagation/body.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/propagation/rule.h"
#include "passes/spmd/propagation/step.h"

namespace hlopipe::spmd {

using ValueId = uint32_t;

// An array or a token.
struct Value {
  Shape shape;
  const Partial* partial = nullptr;
  const Statement* statement = nullptr;  // Null if the program says nothing.
  Instruction* owner = nullptr;
  Instruction* source = nullptr;  // The neighbour that it first followed.
  bool is_control_flow = false;   // A loop's state, or what branches return.
  bool is_in_signature = false;   // An argument or a result of the entry.
};

struct Link {
  const Rule* rule;
  uint32_t first_value;  // In Graph::linked. The rule says how many follow.
  Flow allowed = kBothWays;
  bool is_to_result = false;  // Of the entry.
};

struct Instance {
  const Body* body;
  uint32_t first_node;     // In Graph::nodes.
  uint32_t parent;         // The instance that calls it.
  bool is_shared = false;  // By several callers, for lack of room.
};

struct Graph {
  // One node of the body of one instance.
  struct Node {
    uint32_t first_leaf = 0;    // In `leaves`.
    uint32_t first_callee = 0;  // In `callees`, if it calls on arrays.
  };
  struct Edge {
    ValueId from, to;
  };
  // An array enters or leaves a manual region.
  struct Crossing {
    Instruction* boundary;
    bool enters;
    ValueId outside, inside;
  };

  absl::Span<const ValueId> ValuesOf(const Link& link) const {
    return {&linked[link.first_value], link.rule->arrays.size()};
  }
  // One for each leaf of the node's shape.
  absl::Span<const ValueId> ValuesOf(const Instance& instance,
                                     uint32_t node) const {
    return {leaves.data() + nodes[instance.first_node + node].first_leaf,
            static_cast<size_t>(
                instance.body->instruction(node)->shape().leaf_count())};
  }
  // The number of the instance of that callee.
  uint32_t CalleeOf(const Instance& instance, uint32_t node, size_t i) const {
    return callees[nodes[instance.first_node + node].first_callee + i];
  }

  std::vector<Value> values;
  std::vector<Link> links;  // In the order of the program.
  std::vector<ValueId> linked;
  // From an operand to a constraint on it.
  std::vector<Edge> constraints;

  // The entry's is the first.
  std::vector<Instance> instances;
  std::vector<uint32_t> instances_in_post_order;
  std::vector<Node> nodes;
  std::vector<ValueId> leaves;
  std::vector<uint32_t> callees;
  std::vector<std::unique_ptr<Body>> bodies;  // By computation id, or null.

  // Only a module that has manual regions has the rest.
  bool has_manual_regions = false;
  std::vector<Crossing> crossings;
  // What is computed from what, except across a boundary.
  std::vector<Edge> dependencies;
};

// The module must have no `xla.sdy.*` custom calls, and PrepareCallees must
// have run. Fails where a sharding does not fit.
absl::StatusOr<Graph> BuildGraph(Rewriter& rewriter, Partials& partials,
                                 Rules& rules);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_GRAPH_H_
