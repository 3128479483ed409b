// The dataflow of a flat graph, seen through what merely hands a value on.

#ifndef HLOPIPE_PASSES_COMPARE_LINKS_H_
#define HLOPIPE_PASSES_COMPARE_LINKS_H_

#include <cstddef>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "passes/compare/flat_graph.h"

namespace hlopipe::internal {

// A node that a walk reached.
struct Neighbour {
  NodeId node;
  int slot;      // On a walk down: the input through which it was reached.
  int distance;  // How many nodes lie between.
};
using Neighbours = absl::InlinedVector<Neighbour, 8>;

// Links live nodes only. Twins share their users, so that neither merging nor
// duplicating a node changes what is near it. Walks follow operands, and not
// the results of callees. They are short, and take constant time.
class Links {
 public:
  enum Level { kSkeleton, kWithGlue };
  using Predicate = absl::FunctionRef<bool(NodeId)>;

  Links(const FlatGraph& graph, Level level);

  // The node that `id` stands for at this level.
  NodeId Source(NodeId id) const { return source_[id]; }
  NodeId Input(NodeId id, size_t slot) const {
    return source_[graph_[id].inputs[slot]];
  }

  // `start` and the nodes that it is computed from, nearest first. The walk
  // goes on through those that it `passes`.
  Neighbours Up(NodeId start, Predicate passes) const;
  // Likewise the nodes that use `start`. None if it has very many users, since
  // a part of them would mislead.
  Neighbours Down(NodeId start, Predicate passes) const;

 private:
  struct Use {
    NodeId user;
    int slot;
  };

  const FlatGraph& graph_;
  std::vector<NodeId> source_;
  std::vector<absl::InlinedVector<Use, 2>> uses_;  // By first twin.
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_LINKS_H_
