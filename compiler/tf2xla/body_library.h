// Reads a graph, and the functions that it needs, into Bodies.

#ifndef HLOPIPE_COMPILER_TF2XLA_BODY_LIBRARY_H_
#define HLOPIPE_COMPILER_TF2XLA_BODY_LIBRARY_H_

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/attr_value.h"
#include "compiler/graph/function_library.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/budget.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/node_index.h"
#include "hlo/ir/context.h"

namespace hlopipe::internal {

class BodyLibrary {
 public:
  struct Feed {
    TensorId id;
    tf::DataType type;
  };

  // The arguments must outlive it. The bodies live as long as it does.
  BodyLibrary(const FunctionLibrary& functions, const KernelRegistry& kernels,
              Context& context, Budget& budget)
      : functions_(functions),
        kernels_(kernels),
        context_(context),
        budget_(budget) {}

  // A fetch of a control output, or of a node without outputs, gives no result;
  // `with_result` gets the numbers of the others. One error lists all ops that
  // have no kernel.
  absl::StatusOr<const Body*> ReadGraph(const NodeIndex& nodes,
                                        absl::Span<const Feed> feeds,
                                        absl::Span<const TensorId> fetches,
                                        std::vector<int>& with_result);

  // Whether errors may advise a feed. An initializer takes none.
  bool takes_feeds() const { return takes_feeds_; }
  void TakeNoFeeds() { takes_feeds_ = false; }

  // The function, with those values for its attributes.
  absl::StatusOr<const Body*> Function(std::string_view name,
                                       const AttrValueMap& attrs);

  // Sets the node's attributes and sharding from its `def`.
  absl::Status ReadAnnotations(BodyNode& node);

 private:
  class Reader;

  struct OpInfo {
    const tf::OpDef* op = nullptr;
    const KernelRegistry::Entry* kernel = nullptr;
    Role role = Role::kOther;

    bool is_supported() const {
      return op != nullptr && (kernel != nullptr || role == Role::kCall);
    }
  };
  struct UnsupportedOp {
    std::string node;      // The first node with that op.
    std::string function;  // Empty for the graph itself.
    int count = 0;
  };

  OpInfo LookUp(std::string_view op);

  absl::Status ReadFunction(const tf::FunctionDef& function,
                            const tf::NodeDef& call, Body& body);
  absl::Status UnsupportedOpsError() const;

  const FunctionLibrary& functions_;
  const KernelRegistry& kernels_;
  Context& context_;
  Budget& budget_;
  Body graph_;
  // The functions read so far. A body is null while it is being read.
  absl::node_hash_map<std::string, std::unique_ptr<Body>> bodies_;
  int depth_ = 0;
  bool takes_feeds_ = true;
  // Copies of functions, with values in the place of their attributes.
  std::deque<tf::FunctionDef> instances_;
  // Made up for the arguments of functions that have hints or a sharding.
  std::deque<tf::NodeDef> argument_defs_;
  absl::flat_hash_map<std::string_view, OpInfo> ops_;
  absl::flat_hash_map<std::string_view, AttributeSet> hints_;
  absl::btree_map<std::string, UnsupportedOp> unsupported_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_BODY_LIBRARY_H_
