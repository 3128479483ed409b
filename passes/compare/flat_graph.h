// A module as one list of operations, as if everything were inlined. Two
// modules that differ only in their calls, fusions and tuples, or in which
// collectives are combined, have the same dataflow here, which is what makes
// them comparable.

#ifndef HLOPIPE_PASSES_COMPARE_FLAT_GRAPH_H_
#define HLOPIPE_PASSES_COMPARE_FLAT_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "passes/compare/keys.h"
#include "passes/core/attribute_policy.h"

namespace hlopipe::internal {

using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;

// What a node contributes. Those from kGlue on are work, and are owed hints.
enum class Role : uint8_t {
  kWrapper,   // Another node has its value: a call, an element of a tuple.
  kConstant,  // Or a constant's broadcast.
  kPassage,   // Hands on a value: a loop's state, a barrier, a sharding.
  kJunction,  // A tuple, or a parameter whose argument is not known.
  kGlue,      // Gives one value another shape, layout or type.
  kLight,
  kHeavy,  // See Finding::Rank.
};

// A computation at one call site.
struct FlatScope {
  const Instruction* caller = nullptr;
  int32_t outer = 0;
  NodeId owner = kNoNode;  // The innermost loop or conditional around it.
  uint64_t path = 0;       // A hash of the names of its callers.
  // The attributes that the calls, fusions and control flow around it owe it.
  AttributeSet owed;
  // Those that anything around it gives it, reductions and the like too.
  AttributeSet given;
  // Those that anything around it has, even as the sum of a fusion's members.
  AttributeSet around;
  bool is_reducer = false;  // Or a comparator, or within one.
};

// An instruction at one call site. A collective with several operands is a node
// for each, a *lane*. Hashes are comparable between graphs.
struct FlatNode {
  bool is_work() const { return role >= Role::kGlue; }
  // Whether it is part of the skeleton, which compilers change least.
  bool is_core() const { return role == Role::kJunction || role > Role::kGlue; }

  size_t num_operands() const {
    return lane >= 0 ? 1 : instruction->num_operands();
  }

  const Instruction* instruction = nullptr;
  // The values of its operands, then the results of its callees. None is a
  // wrapper.
  absl::InlinedVector<NodeId, 2> inputs;
  // Of a wrapper, a passage or glue: the node whose value it has or hands on.
  NodeId carried = kNoNode;
  // The first that applies the same operation to the same values.
  NodeId twin = kNoNode;
  int32_t scope = 0;
  int32_t lane = -1;

  uint64_t place = 0;      // Of its line and column in the source.
  uint64_t origin = 0;     // Of that and its op_name; see origins.h.
  uint64_t kind = 0;       // Of its opcode, or its family of opcodes.
  uint64_t extent = 0;     // Of its dimensions.
  uint64_t operation = 0;  // Of its opcode, type, dimensions and properties.

  AttributeSet own;
  AttributeSet owed;  // With what its scope owes it.

  Role role = Role::kLight;
  bool is_live = false;
  // Live, and not only for an element of a call's result that nothing uses.
  bool is_needed = false;
  // Simple work on constants and device ids alone, such as a mask or an offset.
  bool is_setup = false;
};

struct FlatGraph {
  const FlatNode& operator[](NodeId id) const { return nodes[id]; }
  NodeId size() const { return static_cast<NodeId>(std::ssize(nodes)); }

  std::vector<FlatNode> nodes;    // Each after its inputs.
  std::vector<FlatScope> scopes;  // The entry's is the first.
  std::vector<NodeId> parameters;
  NodeId result = kNoNode;
};

// `module` must be verified. The attribute sets are handles into `context`, and
// lack those of the compiler's own keys that are not among `keys`. Where calls
// would multiply the size, a callee appears at its first sites only.
FlatGraph Flatten(const Module& module, const AttributePolicies& policies,
                  const KeyFilter& keys, Context& context);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_FLAT_GRAPH_H_
