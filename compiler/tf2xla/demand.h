// Which tensors the fetches need, followed into and out of calls.
//
// The lowering reads a function once, and whole. This looks at each call by
// itself, so it can stop at a tensor inside one: at a feed like
// `serve/lookup/Find`, or where such a feed would help. It checks nothing, and
// passes over what is malformed.

#ifndef HLOPIPE_COMPILER_TF2XLA_DEMAND_H_
#define HLOPIPE_COMPILER_TF2XLA_DEMAND_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/node_index.h"

namespace hlopipe::internal {

class Demand {
 public:
  // The graph, or one call of a function.
  struct Site {
    const NodeIndex* nodes = nullptr;
    const tf::FunctionDef* function = nullptr;
    Site* caller = nullptr;
    int call = 0;        // The position of the call among the caller's nodes.
    std::string prefix;  // "outer/inner/"
    int depth = 0;
    // These go by the positions of nodes. One that is waited for has no effect,
    // so unless it is needed too, only its place in the order counts.
    absl::flat_hash_set<int> needed;
    absl::btree_set<int> waited_for;
    absl::btree_map<int, Site*> callees;
    absl::flat_hash_set<int> needed_arguments;
    absl::flat_hash_set<int> needed_results;
  };

  // An output of a node, or an argument of the site's function.
  struct Tensor {
    static constexpr int kArgument = -1;

    const tf::NodeDef& def() const { return (*site->nodes)[node]; }
    std::string NodeName() const { return site->prefix + def().name(); }

    Site* site = nullptr;
    int node = 0;
    int index = 0;
  };

  // Asked once for each use of a node's output. `type` is what the user takes
  // it for, if that is known. `user` is null for a fetch, and never a node that
  // only passes the tensor on.
  using Stop = absl::FunctionRef<bool(const Tensor& tensor, tf::DataType type,
                                      const Tensor* user)>;

  // The arguments must outlive it.
  Demand(const NodeIndex& nodes, const FunctionLibrary& functions,
         const KernelRegistry& kernels);

  // Marks what the fetch needs, up to the tensors for which `stop` holds.
  absl::Status Add(TensorId fetch, Stop stop);

  // The graph's is first, and callers come before what they call.
  std::deque<Site>& sites() { return sites_; }

  // What an input of one of the site's nodes names.
  std::optional<Tensor> Resolve(Site& site, std::string_view input);
  // Where input `i` of the node comes from, past arguments and identities.
  std::optional<Tensor> Source(const Tensor& node, int i);
  // DT_INVALID if the op is unknown.
  tf::DataType TypeOf(const Tensor& tensor);
  // Whether the node cannot be lowered: it has no kernel, makes numbers of
  // strings, has a function with such a node, or takes a resource or a list
  // from one.
  bool Blocks(const Tensor& node);
  // Whether a control edge from the node makes it needed.
  bool HasEffect(const Tensor& node);

 private:
  struct Signature {
    const tf::OpDef* op = nullptr;
    DataTypeVector inputs;
    DataTypeVector outputs;
    NameRangeMap output_ranges;
  };
  struct Function {
    std::optional<NodeIndex> nodes;
    absl::flat_hash_map<std::string_view, int> arguments;
    // For each node, the outputs that the function refers to.
    absl::flat_hash_map<std::string_view,
                        absl::btree_set<std::pair<std::string_view, int>>>
        references;
    std::optional<bool> blocks;
  };
  struct Use {
    Tensor tensor;
    tf::DataType type;
    std::optional<Tensor> user;
  };

  const Signature& SignatureOf(const tf::NodeDef& node);
  Function& Index(const tf::FunctionDef& function);
  // Null unless the node is a call that can be followed.
  const tf::FunctionDef* CalleeOf(const tf::NodeDef& node);
  bool BlocksAlone(const tf::NodeDef& node, const NodeIndex& neighbours,
                   int depth);

  void Follow(Site& site, std::string_view input, tf::DataType type,
              const std::optional<Tensor>& user);
  void Visit(const Use& use, Stop stop);
  void WaitFor(const Tensor& node);
  // Gives the site of a call, and null for any other node.
  Site* Need(const Tensor& node, const std::optional<Tensor>& user);

  const FunctionLibrary& functions_;
  const KernelRegistry& kernels_;
  std::deque<Site> sites_;
  std::deque<Use> pending_;
  int64_t steps_ = 0;
  absl::node_hash_map<const tf::NodeDef*, Signature> signatures_;
  absl::node_hash_map<const tf::FunctionDef*, Function> indices_;
};

// Whether HLO has arrays of that type.
bool IsNumeric(tf::DataType type);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_DEMAND_H_
