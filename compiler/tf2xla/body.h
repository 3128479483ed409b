// A graph or a function, ready to be lowered any number of times: pruned,
// checked, with its names resolved and its nodes in order. TF1 control flow has
// become nested blocks.

#ifndef HLOPIPE_COMPILER_TF2XLA_BODY_H_
#define HLOPIPE_COMPILER_TF2XLA_BODY_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::internal {

// How deep calls, branches and loops may nest, all counted together. It bounds
// the lowering's recursion.
inline constexpr int kMaxNesting = 128;

struct Body;

// An output of a node.
struct Endpoint {
  int node = 0;
  int index = 0;

  friend bool operator==(Endpoint, Endpoint) = default;
};

// What the analyses must know about an op.
enum class Role : uint8_t {
  kOther,
  kIdentity,  // Each output is the input of the same number.
  kIgnored,   // Its data inputs are not needed.
  kCall,
  kWhile,
  // TF1 control flow, from here on.
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kLoopCond,
};

struct BodyNode {
  const tf::NodeDef* def = nullptr;
  const tf::OpDef* op = nullptr;
  // Null if the op is a function.
  const KernelRegistry::Entry* kernel = nullptr;
  Role role = Role::kOther;
  // False if `def` is a copy, which LowerOptions::owner does not keep alive.
  bool is_of_graph = true;
  // For a Merge that joins no branches: the input that it always passes on.
  int live_input = 0;
  // The function of a kCall, or the body of a kWhile.
  const Body* callee = nullptr;
  absl::InlinedVector<Endpoint, 3> inputs;
  absl::InlinedVector<int, 2> controls;
  DataTypeVector input_types;
  DataTypeVector output_types;
  // Where its first output stands among the outputs of all the body's nodes.
  int first_value = 0;
  AttributeSet attributes;
  // The node has one sharding for all its instructions, or one for each output.
  Sharding sharding;
  std::vector<Sharding> output_shardings;
};

struct SwitchedBranches;
struct Frame;

// A node, or a piece of TF1 control flow.
using Step = std::variant<int, std::shared_ptr<const SwitchedBranches>,
                          std::shared_ptr<const Frame>>;
using Block = std::vector<Step>;

// The nodes between some Switches on one selector and their Merges.
struct SwitchedBranches {
  struct Merge {
    int node;
    // For each branch, the input that it gives, if any.
    std::vector<std::optional<int>> inputs;
    bool index_is_used;
    // Its inputs may be filled up to equally many rows; see sparse_gradient.h.
    bool may_pad;
  };

  int anchor;  // The node that the `conditional` belongs to.
  Endpoint selector;
  // The steps behind each output of the Switches; the false branch is first.
  std::vector<Block> blocks;
  std::vector<Merge> merges;
  // For each branch, its values that later branches on the same selector use,
  // as those of a gradient do.
  std::vector<std::vector<Endpoint>> exports;
};

// The nodes between the Enters of a loop and its Exits.
struct Frame {
  struct Variable {
    int merge;
    Endpoint initial;
    Endpoint next;
    bool is_invariant;
  };
  struct Exit {
    int node;
    // The output of a variable's Merge, or a value from outside.
    Endpoint source;
  };

  int loop_cond;
  Block condition;
  Block body;
  std::vector<Variable> variables;
  std::vector<Exit> exits;
};

struct Body {
  // The node whose outputs are the function's arguments, or the graph's feeds.
  static constexpr int kArguments = 0;

  int ValueOf(Endpoint output) const {
    return nodes[output.node].first_value + output.index;
  }
  tf::DataType TypeOf(Endpoint output) const {
    return nodes[output.node].output_types[output.index];
  }
  // Whether the result is the argument of the same number.
  bool PassesOn(size_t result) const {
    return result < forwarded.size() && forwarded[result] == result;
  }

  std::string_view function;  // Empty for the graph itself.
  std::vector<BodyNode> nodes;
  int num_values = 0;
  std::vector<Endpoint> results;

  // Schedule, in schedule.h, sets the fields below.
  Block block;
  // For each result, the argument that it merely passes on.
  std::vector<std::optional<int>> forwarded;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_BODY_H_
