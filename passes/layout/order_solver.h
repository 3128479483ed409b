// Chooses an order of dimensions for each array, so that few must be copied.
//
// Arrays that would like to agree form a group, which takes the order that its
// fixed neighbours vote for, weighed by what a copy would cost. A group without
// such neighbours takes the order that makes a move to or from another group
// free, the costliest move first. The rest are row-major. Whatever is chosen is
// right, since a copy can stand wherever a wish is not met.

#ifndef HLOPIPE_PASSES_LAYOUT_ORDER_SOLVER_H_
#define HLOPIPE_PASSES_LAYOUT_ORDER_SOLVER_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "passes/alias/disjoint_sets.h"

namespace hlopipe {

class OrderSolver {
 public:
  // An array, or what an instruction wants of an operand.
  using Node = int32_t;

  // Returns the first of them.
  Node AddNodes(int64_t count) { return ties_.Add(count); }

  // They must have one order.
  void Tie(Node a, Node b) { ties_.Join(a, b); }
  // It must have this order, from minor to major, since `cause` needs it. An
  // empty order is row-major.
  void Fix(Node node, Dims order, const Instruction* cause);
  // The same, unless a Fix or an earlier Suggest says otherwise.
  void Suggest(Node node, Dims order);
  // Unless `value` has the order of `wanted`, it is copied at that cost.
  void Prefer(Node value, Node wanted, double cost);
  // The orders of the instruction's first operand and its result should
  // correspond. It moves `cost` bytes for nothing if they don't.
  void Link(const Instruction* instruction, Node operand, Node result,
            double cost);

  // Fails if a node is fixed in two ways.
  absl::Status Solve();
  // Empty for row-major.
  Dims OrderOf(Node node) { return orders_[chosen_[ties_.Find(node)]]; }

 private:
  using OrderId = int32_t;  // In orders_.
  static constexpr OrderId kRowMajor = 0, kOpen = -1;

  struct Fixed {
    Node node;
    OrderId order;
    const Instruction* cause;  // Null for a suggestion.
  };
  struct Edge {
    Node from, to;
    double cost;
    const Instruction* instruction = nullptr;  // Of a link.
  };

  OrderId Intern(Dims order);
  absl::Status ApplyFixes();
  void Vote(DisjointSets& groups);
  void FollowLinks(DisjointSets& groups);
  OrderId Across(const Edge& link, bool forward, OrderId order);

  DisjointSets ties_;
  std::vector<Fixed> fixes_;
  std::vector<Edge> preferences_;
  std::vector<Edge> links_;
  std::vector<DimVector> orders_ = {{}};
  absl::flat_hash_map<DimVector, OrderId> order_ids_;
  std::vector<OrderId> chosen_;  // By node, for those that name their set.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LAYOUT_ORDER_SOLVER_H_
