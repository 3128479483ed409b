// A module as one list of operations, as if everything were inlined. Two
// modules that differ only in their calls, fusions and tuples have the same
// dataflow here, which is what makes them comparable.

#ifndef HLOPIPE_PASSES_COMPARE_FLAT_GRAPH_H_
#define HLOPIPE_PASSES_COMPARE_FLAT_GRAPH_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "passes/core/attribute_policy.h"

namespace hlopipe::internal {

using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;

// An instruction at one call site. Hashes are comparable between graphs.
struct FlatNode {
  const Instruction* instruction = nullptr;
  // The values of its operands, then the results of its callees.
  absl::InlinedVector<NodeId, 2> inputs;
  // The node that computes its value: another for a call, a fusion, one of
  // their parameters, or an element of a known tuple.
  NodeId value = kNoNode;

  uint64_t path = 0;       // A hash of the names of its callers.
  uint64_t origin = 0;     // Of its metadata; 0 without an op_name.
  uint64_t extent = 0;     // Of its dimensions.
  uint64_t operation = 0;  // Of its opcode, type, dimensions and properties.

  AttributeSet own;
  // With those that the calls, fusions and control flow around it owe it.
  AttributeSet owed;
  // With those of everything around it, reductions and the like too.
  AttributeSet visible;

  bool is_live = false;
  // Not plumbing, a call, a fusion, a constant or a constant's broadcast.
  bool is_work = false;
};

struct FlatGraph {
  std::vector<FlatNode> nodes;  // Each after its inputs.
  NodeId result = kNoNode;
};

// `module` must be verified. The attribute sets are handles into `context`.
// Where calls would multiply the size, a callee appears at its first sites
// only.
FlatGraph Flatten(const Module& module, const AttributePolicies& policies,
                  Context& context);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_FLAT_GRAPH_H_
