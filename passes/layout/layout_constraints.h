// What each instruction of a module asks of the layouts of its operands and its
// result, as a problem for the OrderSolver, and the answers.

#ifndef HLOPIPE_PASSES_LAYOUT_LAYOUT_CONSTRAINTS_H_
#define HLOPIPE_PASSES_LAYOUT_LAYOUT_CONSTRAINTS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "passes/alias/leaf_table.h"
#include "passes/core/rewriter.h"
#include "passes/layout/order_solver.h"

namespace hlopipe {

class LayoutConstraints {
 public:
  // It only reads the module.
  explicit LayoutConstraints(Rewriter& rewriter);

  // Fails, naming the instruction, on needs that are ill-formed or contradict
  // each other.
  absl::Status Solve();

  // These answer for the instructions that the module had, plumbing aside. They
  // return `shape` with the chosen orders, and leave the rest of its layouts.
  Shape ResultOf(const Instruction* instruction, Shape shape);
  Shape OperandOf(const Instruction* user, size_t index, Shape shape);
  Shape RootOf(const Computation* computation, Shape shape);

 private:
  class Collector;
  using Node = OrderSolver::Node;
  static constexpr Node kAnyOrder = -1;

  Shape WithOrder(Shape array, Node node);
  // The nodes that `user` wants the leaves of that operand to agree with.
  Node* Wanted(const Instruction* user, size_t index) {
    return wanted_.data() + wanted_starts_[first_operands_[user->id()] + index];
  }

  Rewriter& rewriter_;
  OrderSolver solver_;
  LeafTable values_;
  std::vector<Node> wanted_;
  std::vector<size_t> wanted_starts_;   // For each operand, in wanted_.
  std::vector<size_t> first_operands_;  // By instruction, in wanted_starts_.
  // By computation: the first of the nodes for what its callers get.
  std::vector<Node> results_;
};

// The layouts with which the program is called.
ProgramShape EntryLayoutOf(const Module& module);

// Whether a user that wants another layout gets an instruction of its own,
// which is cheaper than a copy.
bool IsMadeInAnyLayout(const Instruction* value, Rewriter& rewriter);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LAYOUT_LAYOUT_CONSTRAINTS_H_
